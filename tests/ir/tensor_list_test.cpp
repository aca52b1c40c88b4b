#include "ir/tensor_list.h"

#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Extents numbers_in(const TensorList& list) {
  Extents numbers;
  for (const Tensor& item : list) numbers.push_back(item.values<std::int64_t>()[0]);
  return numbers;
}

TEST(TensorList, CopiesGrowApart) {
  TensorList first{integers({1})};
  first.push_back(integers({2}));
  const TensorList before = first;
  TensorList second = first;
  first.push_back(integers({3}));
  second.push_back(integers({4}));
  EXPECT_EQ(numbers_in(before), (Extents{1, 2}));
  EXPECT_EQ(numbers_in(first), (Extents{1, 2, 3}));
  EXPECT_EQ(numbers_in(second), (Extents{1, 2, 4}));
}

TEST(TensorList, AppendingToCopiesMovesEachItemAboutOnce) {
  constexpr std::int64_t kItems = 5000;
  TensorList list;
  std::size_t moved = 0;
  for (std::int64_t i = 0; i < kItems; ++i) {
    TensorList next = list;
    next.push_back(integers({i}));
    if (next.begin() != list.begin()) moved += list.size();
    list = next;
  }
  EXPECT_LE(moved, 2 * kItems);
  EXPECT_EQ(numbers_in(list), identity_permutation(kItems));
}

TEST(TensorList, OwnsItsItemsAndHoldsOneType) {
  std::int64_t number = 7;
  TensorList list{Tensor::wrap(ElementType::I64, {1}, &number)};
  number = 8;
  EXPECT_NE(numbers_in(list).front(), number);
  EXPECT_TRUE(raises(ErrorKind::Invalid, "cannot hold", [&] { list.push_back(floats({1}, {1})); }));
}

}  // namespace
}  // namespace ingot::test
