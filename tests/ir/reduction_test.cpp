#include <limits>

#include "ir/ops/reduction/arg_extreme.h"
#include "ir/ops/reduction/cumulative.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/reduction/top_k.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr std::int64_t kBeyondDouble = (std::int64_t{1} << 60) + 1;

TEST(Reduce, FoldsAxesThatAreApart) {
  const Tensor x = floats({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(evaluate(ReduceSum{}, {x, integers({-1, 0})}), floats({1, 2, 1}, {14, 22}));
  EXPECT_EQ(evaluate(ReduceMean{.keepdims = false}, {x}), floats({}, {4.5}));
}

TEST(Reduce, WithoutAxesStillAppliesItsFunction) {
  EXPECT_EQ(evaluate(ReduceSumSquare{.noop_with_empty_axes = true}, {floats({2}, {-3, 2})}),
            floats({2}, {9, 4}));
}

TEST(Reduce, IntegersStayExact) {
  EXPECT_EQ(evaluate(ReduceSum{}, {integers({kBeyondDouble, 2})}), integers({kBeyondDouble + 2}));
  EXPECT_EQ(evaluate(ReduceMean{}, {integers({-3, -4})}), integers({-3}));
  EXPECT_EQ(evaluate(CumSum{.reverse = true}, {integers({2, kBeyondDouble}), integers({0})}),
            integers({kBeyondDouble + 2, kBeyondDouble}));
}

TEST(Reduce, NothingFoldsToTheTypesExtreme) {
  EXPECT_EQ(evaluate(ReduceMax{}, {Tensor::vector<std::int8_t>({})}),
            Tensor::vector<std::int8_t>({-128}));
  EXPECT_EQ(evaluate(ReduceMin{}, {Tensor::vector<std::uint32_t>({})}),
            Tensor::vector<std::uint32_t>({UINT32_MAX}));
  EXPECT_EQ(evaluate(ReduceMin{}, {Tensor::vector<bool>({})}), Tensor::vector<bool>({true}));
}

TEST(Reduce, CopesWithExtremeValues) {
  const Tensor x = floats({3, 2}, {1000, 1000, -kInfinity, -kInfinity, kNan, 1});
  EXPECT_TRUE(is_close(evaluate(ReduceLogSumExp{}, {x, integers({1})}),
                       floats({3, 1}, {1000.6931F, -kInfinity, kNan})));
  EXPECT_TRUE(is_close(evaluate(ReduceMax{}, {x}), floats({1, 1}, {kNan})));
}

TEST(Reduce, TracksTheProductOfAShape) {
  const Dim n = Dim::symbol("n");
  const Type shape{ElementType::I64, Dims{3}, Dims{2, n, 3}};
  EXPECT_TRUE(Operator(ReduceProd{}).infer(Operands({{&shape}}, 1))[0].contents == Dims{n * 6});
}

TEST(ArgExtreme, BreaksTiesAndFindsNan) {
  const Tensor x = floats({3, 2}, {5, 1, 5, kNan, 0, 9});
  EXPECT_EQ(evaluate(ArgMax{.keepdims = false}, {x}), integers({0, 1}));
  EXPECT_EQ(evaluate(ArgMax{.keepdims = false, .select_last_index = true}, {x}), integers({1, 1}));
  EXPECT_EQ(evaluate(ArgMin{}, {integers({kBeyondDouble, kBeyondDouble - 1})}), integers({1}));
}

TEST(TopK, KeepsTiesInOrderAndRanksNanHighest) {
  const std::vector<Tensor> in{floats({5}, {1, 3, kNan, 3, 1}), integers({3})};
  EXPECT_EQ(evaluate_all(TopK{}, in, 2)[1].tensor(), integers({2, 1, 3}));
  EXPECT_EQ(evaluate_all(TopK{.largest = false}, in, 2)[1].tensor(), integers({0, 4, 1}));
  EXPECT_EQ(evaluate(TopK{}, {in[0], integers({0})}), floats({0}, {}));
}

TEST(TopK, PicksWhatAStableSortPutsFirstInLongLines) {
  constexpr std::int64_t kCount = 900;
  const Tensor noise = random_tensor({kCount}, 1, 0, 60, ElementType::I32);
  std::vector<std::int32_t> rising = to_vector<std::int32_t>(noise);
  std::ranges::sort(rising);
  for (const Tensor& line : {noise, Tensor::vector(rising)}) {
    Extents order = identity_permutation(kCount);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::int64_t i) { return line.values<std::int32_t>()[i]; });
    for (const std::int64_t k : Extents{kCount, 300, 5, 1}) {
      order.resize(k);
      EXPECT_EQ(evaluate_all(TopK{}, {line, integers({k})}, 2)[1].tensor(), Tensor::vector(order));
    }
  }
}

TEST(Reduction, RefusesWhatHasNoMeaning) {
  const auto refuses = [](const Operator& op, const std::vector<Tensor>& in, const char* cause) {
    return raises(ErrorKind::Invalid, cause, [&] { evaluate(op, in); });
  };
  const Tensor pair = floats({2}, {1, 2});
  EXPECT_TRUE(refuses(ReduceSum{}, {pair, integers({1})}, "axis"));
  EXPECT_TRUE(refuses(ReduceMean{}, {integers({})}, "divided by zero"));
  EXPECT_TRUE(refuses(ArgMax{}, {floats({0}, {})}, "is empty"));
  EXPECT_TRUE(refuses(CumSum{}, {pair, integers({})}, "one number"));
  EXPECT_TRUE(refuses(TopK{}, {pair, integers({3})}, "k is 3"));
  EXPECT_TRUE(refuses(TopK{}, {pair, integers({-1})}, "k is -1"));
}

}  // namespace
}  // namespace ingot::test
