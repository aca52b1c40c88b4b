#include <cmath>

#include "ir/convert.h"
#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Tensor zeros(Extents shape) { return Tensor::zeros(ElementType::F32, std::move(shape)); }

TEST(BatchNormalization, SeesOneChannelInAVectorAndMixesTypes) {
  const auto half = [](float value) { return convert(floats({1}, {value}), ElementType::F16); };
  EXPECT_EQ(evaluate(BatchNormalization{.epsilon = 0},
                     {floats({2}, {3, 5}), half(10), half(7), floats({1}, {1}), floats({1}, {4})}),
            floats({2}, {17, 27}));
}

TEST(LayerNormalization, BroadcastsScaleAndBiasOverAnyAxis) {
  EXPECT_EQ(evaluate(LayerNormalization{.epsilon = 0},
                     {floats({2, 2}, {1, 3, 8, 4}), floats({2, 1}, {2, 3}), floats({}, {10})}),
            floats({2, 2}, {8, 12, 13, 7}));
}

TEST(LayerNormalization, GivesItsStatisticsInTheStashType) {
  const Tensor x = Tensor::of<double>({1, 2}, {1e9, 1e9 + 4});
  const std::vector<Datum> results =
      evaluate_all(LayerNormalization{.epsilon = 0}, {x, Tensor::vector<double>({1, 1})}, 3);
  EXPECT_TRUE(is_close(results[0], Tensor::of<double>({1, 2}, {-1, 1})));
  EXPECT_TRUE(is_close(results[1], floats({1, 1}, {1e9F})));
  EXPECT_TRUE(is_close(results[2], floats({1, 1}, {0.5F})));
}

TEST(RMSNormalization, TakesTheTypeOfTheScale) {
  const Tensor x = convert(floats({2}, {1, 7}), ElementType::F16);
  EXPECT_TRUE(is_close(evaluate(RMSNormalization{.epsilon = 0}, {x, floats({2}, {5, 10})}),
                       floats({2}, {1, 14})));
}

TEST(LpNormalization, SumsMagnitudesAndLeavesZerosAlone) {
  EXPECT_EQ(evaluate(LpNormalization{.axis = 0, .p = 1}, {floats({2, 2}, {-1, 0, 3, 0})}),
            floats({2, 2}, {-0.25F, 0, 0.75F, 0}));
}

TEST(MeanVarianceNormalization, IsExactFarFromZero) {
  EXPECT_TRUE(is_close(
      evaluate(MeanVarianceNormalization{.axes = {0}}, {floats({2, 2}, {1e6F, 5, 1e6F + 2, 5})}),
      floats({2, 2}, {-1, 0, 1, 0})));
}

TEST(LRN, ReachesFurtherUpWithAnEvenSize) {
  EXPECT_TRUE(is_close(
      evaluate(LRN{.size = 2, .alpha = 2, .beta = 1, .bias = 0}, {floats({1, 3}, {1, 2, 3})}),
      floats({1, 3}, {1.0F / 5, 2.0F / 13, 3.0F / 9})));
}

TEST(Normalizations, AcceptEmptyTensors) {
  const Tensor pair = zeros({2});
  for (const Tensor& x : {zeros({0, 2, 3}), zeros({3, 2, 0})}) {
    EXPECT_EQ(evaluate(BatchNormalization{}, {x, pair, pair, pair, pair}), x);
    EXPECT_EQ(evaluate(InstanceNormalization{}, {x, pair, pair}), x);
    EXPECT_EQ(evaluate_all(LayerNormalization{}, {x, zeros({})}, 3)[0].tensor(), x);
    EXPECT_EQ(evaluate(LpNormalization{}, {x}), x);
    EXPECT_EQ(evaluate(LRN{}, {x}), x);
  }
}

TEST(Normalizations, RefuseWhatDoesNotFit) {
  struct Case {
    Operator op;
    std::vector<Tensor> inputs;
    std::string reason;
  };
  const Tensor x = zeros({1, 4, 2});
  const Tensor four = zeros({4});
  for (const Case& bad :
       std::vector<Case>{{BatchNormalization{}, {x, four, four, zeros({3}), four}, "channels"},
                         {InstanceNormalization{}, {four, four, four}, "channel axis"},
                         {GroupNormalization{.num_groups = 3}, {x, four, four}, "3 groups"},
                         {GroupNormalization{.num_groups = 0}, {x, four, four}, "positive"},
                         {LayerNormalization{}, {x, four}, "does not broadcast"},
                         {LayerNormalization{.axis = 3}, {x, zeros({2})}, "axis"},
                         {LpNormalization{.p = 3}, {x}, "1 or 2"},
                         {MeanVarianceNormalization{}, {x}, "axis"},
                         {LRN{.size = 0}, {x}, "positive"}}) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, bad.reason, [&] { evaluate(bad.op, bad.inputs); }))
        << to_string(bad.op);
  }
}

}  // namespace
}  // namespace ingot::test
