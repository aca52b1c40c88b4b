#include <cmath>

#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/one_hot.h"
#include "ir/ops/indexing/reverse_sequence.h"
#include "ir/ops/indexing/scatter.h"
#include "ir/ops/indexing/selection.h"
#include "ir/ops/indexing/slice.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Tensor matrix(std::int64_t columns, const Extents& values) {
  return Tensor::of<std::int64_t>({std::ssize(values) / columns, columns}, values);
}

TEST(IndexingOperators, RefuseToLeaveTheData) {
  struct Case {
    Operator op;
    std::vector<Tensor> inputs;
    std::string_view message;
  };
  const Tensor data = matrix(2, {1, 2, 3, 4});
  const std::vector<Case> cases{
      {Slice{}, {data, integers({0}), integers({1}), Tensor(), integers({0})}, "cannot be zero"},
      {Slice{}, {data, integers({0, 0}), integers({1})}, "must have one length"},
      {Slice{}, {data, integers({0, 0, 0}), integers({1, 1, 1})}, "axis 2 is out of range"},
      {Gather{}, {data, integers({2})}, "the index 2 is out of range for a size of 2"},
      {Gather{}, {data, integers({INT64_MIN})}, "out of range"},
      {GatherElements{}, {data, matrix(3, {0, 0, 0})}, "larger than the data on axis 1"},
      {GatherElements{}, {data, matrix(1, {-3})}, "the index -3"},
      {GatherND{}, {data, matrix(2, {0, 2})}, "the index 2"},
      {GatherND{1}, {data, matrix(2, {0, 0, 0, 0})}, "each index has 2 entries"},
      {ScatterElements{}, {data, matrix(1, {2}), matrix(1, {9})}, "the index 2"},
      {ScatterND{}, {data, matrix(1, {0}), integers({9})}, "must have the shape [1, 2]"},
      {TensorScatter{1}, {data, data, integers({0, 1})}, "cannot write 2 positions at 1"},
      {ReverseSequence{}, {data, integers({1, 3})}, "a length is 3"},
      {Compress{0}, {data, Tensor::vector<bool>({false, false, true})}, "beyond the data"},
      {OneHot{}, {data, integers({2}), integers({1})}, "[off, on]"},
  };
  for (const Case& bad : cases) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, bad.message, [&] { evaluate(bad.op, bad.inputs); }))
        << bad.message;
  }
}

TEST(Slice, TakesOneElementWithAHugeStep) {
  EXPECT_EQ(evaluate(Slice{}, {matrix(2, {1, 2, 3, 4}), integers({-1}), integers({INT64_MIN}),
                               integers({0}), integers({INT64_MIN})}),
            matrix(2, {3, 4}));
}

TEST(ScatterElements, WrapsIntegersAndCarriesNaN) {
  using Bytes = std::vector<std::int8_t>;
  EXPECT_EQ(
      evaluate(ScatterElements{0, ScatterReduction::Add},
               {Tensor::vector(Bytes{100, 1}), integers({0, -2}), Tensor::vector(Bytes{20, 10})}),
      Tensor::vector(Bytes{-126, 1}));
  EXPECT_TRUE(is_close(evaluate(ScatterElements{0, ScatterReduction::Max},
                                {floats({2}, {NAN, 1}), integers({0, 1}), floats({2}, {5, NAN})}),
                       floats({2}, {NAN, NAN})));
}

TEST(OneHot, LeavesAnIndexOutOfRangeOff) {
  EXPECT_EQ(evaluate(OneHot{}, {integers({2, -3, -2}), integers({2}), integers({5, 7})}),
            matrix(2, {5, 5, 5, 5, 7, 5}));
}

TEST(NonZero, CountsNaNButNotNegativeZero) {
  EXPECT_EQ(evaluate(NonZero{}, {floats({3}, {-0.0F, NAN, 0.5})}), matrix(2, {1, 2}));
  EXPECT_EQ(evaluate(NonZero{}, {floats({}, {1})}).shape(), (Extents{0, 1}));
}

TEST(Unique, JoinsZerosAndNaNs) {
  const auto results = evaluate_all(Unique{}, {floats({6}, {NAN, 0, -2, -0.0F, NAN, -1})}, 4);
  EXPECT_TRUE(is_close(results[0], floats({4}, {-2, -1, 0, NAN})));
  EXPECT_EQ(results[3].tensor(), integers({1, 1, 2, 2}));
}

TEST(Unique, KeepsInt64Exact) {
  EXPECT_EQ(evaluate(Unique{}, {integers({INT64_MAX, -1, INT64_MAX - 1})}),
            integers({-1, INT64_MAX - 1, INT64_MAX}));
}

}  // namespace
}  // namespace ingot::test
