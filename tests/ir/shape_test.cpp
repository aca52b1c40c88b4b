#include <cmath>

#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/depth_to_space.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/identity.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/ops/shape/trilu.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

Tensor zeros(const Extents& shape) { return Tensor::zeros(ElementType::F32, shape); }
Tensor integer(std::int64_t value) { return Tensor::scalar(value); }

TEST(ShapeOperators, RefuseWhatHasNoMeaning) {
  struct Case {
    Operator op;
    std::vector<Tensor> inputs;
    std::string_view message;
    std::size_t outputs = 1;
  };
  const std::vector<Case> cases{
      {Reshape{}, {zeros({2, 3}), integers({4, -1})}, "cannot reshape [2, 3] to [4, -1]"},
      {Reshape{}, {zeros({2, 3}), integers({-1, -1})}, "may have one -1"},
      {Reshape{}, {zeros({6}), integers({-2, -3})}, "no other negative size"},
      {Reshape{}, {zeros({6}), integers({6, 0})}, "copies axis 1"},
      {Reshape{true}, {zeros({6}), integers({0, -1})}, "cannot reshape"},
      {Flatten{3}, {zeros({2, 3})}, "axis 3 is out of range"},
      {Squeeze{}, {zeros({2, 1}), integers({0})}, "whose size is 2"},
      {Unsqueeze{}, {zeros({2}), integers({0, -3})}, "listed twice"},
      {Transpose{{0, 0}}, {zeros({2, 2})}, "no permutation"},
      {Concat{0}, {zeros({2, 3}), zeros({2, 4})}, "must agree"},
      {Concat{0}, {zeros({2, 3}), zeros({2})}, "must have rank 2"},
      {Split{}, {zeros({5}), integers({2, 2})}, "do not add up", 2},
      {Split{}, {zeros({5}), integers({6, -1})}, "cannot be negative", 2},
      {Split{0, 4}, {zeros({5})}, "cannot split a size of 5 into 4 parts", 4},
      {Expand{}, {zeros({2}), integers({3})}, "do not broadcast"},
      {Tile{}, {zeros({2, 2}), integers({2})}, "must list each axis"},
      {Pad{}, {zeros({2}), integers({-2, -1})}, "would have the shape"},
      {Pad{}, {zeros({2}), integers({1})}, "two entries"},
      {Pad{PadMode::Edge}, {zeros({0}), integers({1, 1})}, "needs an element to repeat"},
      {DepthToSpace{2}, {zeros({1, 6, 1, 1})}, "multiple of 4"},
      {SpaceToDepth{0}, {zeros({1, 1, 2, 2})}, "must be positive"},
      {ConstantOfShape{}, {integers({-1})}, "cannot be negative"},
      {Range{}, {integer(0), integer(1), integer(0)}, "cannot be zero"},
      {Range{}, {floats({}, {0}), floats({}, {NAN}), floats({}, {1})}, "has no end"},
  };
  for (const Case& bad : cases) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, bad.message, [&] {
      evaluate_all(bad.op, bad.inputs, bad.outputs);
    })) << bad.message;
  }
}

TEST(Dropout, RefusesToTrain) {
  EXPECT_TRUE(raises(ErrorKind::Unsupported, "training mode",
                     [] { evaluate(Dropout{}, {zeros({2}), Tensor(), Tensor::scalar(true)}); }));
}

TEST(Reshape, FindsTheOpenSizeOfAnEmptyBatch) {
  EXPECT_EQ(evaluate(Reshape{}, {zeros({0, 3, 4}), integers({0, -1})}).shape(), (Extents{0, 12}));
}

TEST(Concat, FollowsItsAxisThroughATransposition) {
  EXPECT_EQ(Concat{1}.permuted({0, 2, 3, 1}), Operator(Concat{3}));
  EXPECT_EQ(Split{-1}.permuted({0, 2, 3, 1}), Operator(Split{2}));
}

TEST(Pad, CropsBeforeItRepeatsAndRepeatsWithoutEnd) {
  const auto padded = [](PadMode mode, std::int64_t before, std::int64_t after) {
    return evaluate(Pad{mode}, {integers({1, 2, 3}), integers({before, after})});
  };
  EXPECT_EQ(padded(PadMode::Reflect, 5, 0), integers({2, 1, 2, 3, 2, 1, 2, 3}));
  EXPECT_EQ(padded(PadMode::Reflect, -2, 2), integers({3, 3, 3}));
  EXPECT_EQ(padded(PadMode::Wrap, -1, 3), integers({2, 3, 2, 3, 2}));
  EXPECT_EQ(padded(PadMode::Edge, 1, -1), integers({1, 1, 2}));
  EXPECT_EQ(padded(PadMode::Constant, -4, 3), integers({0, 0}));
}

TEST(Range, SpansAllOfInt64) {
  EXPECT_EQ(evaluate(Range{}, {integer(INT64_MIN), integer(INT64_MAX), integer(INT64_MAX)}),
            integers({INT64_MIN, -1, INT64_MAX - 1}));
  EXPECT_EQ(evaluate(Range{}, {integer(3), integer(1), integer(1)}), integers({}));
}

TEST(Trilu, TakesAnyDiagonal) {
  const Tensor x = floats({2, 2}, {1, 2, 3, 4});
  EXPECT_EQ(evaluate(Trilu{false}, {x, integer(INT64_MAX)}), x);
  EXPECT_EQ(evaluate(Trilu{false}, {x, integer(INT64_MIN)}), zeros({2, 2}));
}

}  // namespace
}  // namespace ingot::test
