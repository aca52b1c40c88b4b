// Less arithmetic, and less movement, between the layers of detectors and segmenters.
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/scatter.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/ops/vision/resize.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class Pictures : public RewriteTest {
 protected:
  Value* picture(const std::string& name, std::int64_t channels, std::int64_t side = 4) {
    return input(name, {1, channels, side, side});
  }
  Value* pointwise(Value* x, std::int64_t maps, const Conv& op = {}) {
    const std::int64_t depth = (*x->type.shape)[1].number();
    return add(op, {x, weights({maps, depth, 1, 1}, -0.2, 0.2), weights({maps})});
  }
  Value* resized(Value* x, const std::vector<float>& scales = {1, 1, 2, 2},
                 Interpolation mode = Interpolation::Linear) {
    return add(Resize{.mode = mode}, {x, nullptr, constant(Tensor::vector(scales))});
  }
  Value* linear(Value* x, std::int64_t width) {
    const std::int64_t depth = x->type.shape->back().number();
    return add(Add{}, {add(MatMul{}, {x, weights({depth, width}, -0.2, 0.2)}), weights({width})});
  }
  Value* activated(Value* x) { return add(Relu{}, {batch_norm(x)}); }

  /// The operators of `result`, in order.
  std::string operators() const {
    std::vector<std::string> names;
    for (const Node& node : result.nodes()) names.emplace_back(node.op().name());
    return join(names);
  }
};

TEST_F(Pictures, APointwiseLayerPrecedesAnUpsampling) {
  output(pointwise(resized(picture("x", 64)), 8));
  simplified();
  EXPECT_EQ(operators(), "Conv, Resize");
}

TEST_F(Pictures, NoOtherLayerPrecedesAnUpsampling) {
  output(conv(resized(picture("window", 64)), 8));
  output(pointwise(resized(picture("padded", 64)), 8, {{.pads = {1, 1, 1, 1}}}));
  output(pointwise(resized(picture("deeper", 32), {1, 2, 2, 2}), 8));
  output(pointwise(resized(picture("shrunk", 64), {1, 1, 0.5, 0.5}), 8));
  simplified();
  EXPECT_EQ(operators(), "Resize, Conv, Resize, Conv, Resize, Conv, Resize, Conv");
}

TEST_F(Pictures, EachEnlargedPartOfAConcatGetsItsOwnLayer) {
  output(pointwise(add(Concat{1}, {resized(picture("small", 64)), picture("large", 5, 8)}), 8));
  simplified();
  EXPECT_EQ(operators(), "Conv, Conv, Resize, Add");
}

TEST_F(Pictures, AConcatOfRowsStaysWhole) {
  output(pointwise(add(Concat{2}, {resized(picture("small", 64)), picture("large", 64, 8)}), 8));
  simplified();
  EXPECT_EQ(operators(), "Resize, Concat, Conv");
}

TEST_F(Pictures, LinearLayersAroundAWideMiddleMerge) {
  output(pointwise(conv(picture("x", 4), 256), 16));
  output(linear(linear(input("rows", {2, 3, 32}), 256), 32));
  simplified();
  EXPECT_EQ(operators(), "Conv, MatMul, Add, Add");
}

TEST_F(Pictures, ANarrowMiddleOrOneThatOthersReadStays) {
  output(pointwise(pointwise(picture("narrow", 256), 8), 256));
  Value* middle = pointwise(picture("read", 32), 256);
  output(pointwise(middle, 32));
  output(middle);
  output(conv(pointwise(picture("padded", 32), 256), 32));
  simplified();
  EXPECT_EQ(operators(), "Conv, Conv, Conv, Conv, Conv, Conv");
}

TEST_F(Pictures, AProductOnTokensMergesWithAConvolutionOnTheirPicture) {
  Value* columns = add(Transpose{{0, 2, 1}}, {linear(input("x", {1, 6, 32}), 256)});
  output(pointwise(add(Reshape{}, {columns, list({1, 256, 2, 3})}), 32));
  simplified();
  EXPECT_EQ(operators(), "MatMul, Add, Transpose, Reshape");
}

TEST_F(Pictures, TokensAreAChannelsLastPicture) {
  Value* columns = add(Transpose{{0, 2, 1}}, {input("x", {2, 6, 4}, {0})});
  Value* y = conv(add(Reshape{}, {columns, list({0, 0, 2, 3})}), 5);
  output(add(Transpose{{0, 2, 1}}, {add(Reshape{}, {y, list({0, 0, -1})})}));
  optimized();
  EXPECT_EQ(operators(), "Reshape, FusedConv, Reshape");
}

TEST_F(Pictures, TokensWhoseChannelsAreRegroupedAreTransposed) {
  Value* columns = add(Transpose{{0, 2, 1}}, {input("x", {2, 6, 4})});
  output(conv(add(Reshape{}, {columns, list({2, 2, 4, 3})}), 5));
  optimized();
  EXPECT_TRUE(operators().starts_with("Transpose")) << operators();
}

TEST_F(Pictures, EachPartOfASplitGetsItsOwnLayer) {
  const Node& split = *add(Split{1}, {conv(picture("x", 4), 48), list({16, 32})}, 2)->producer();
  for (Value* part : split.outputs()) output(conv(part, 2));
  EXPECT_EQ(optimized().find("Split"), std::string::npos);
}

TEST_F(Pictures, PartsThatFillNoVectorsAreSplit) {
  const Node& split = *add(Split{1}, {conv(picture("x", 4), 48), list({20, 28})}, 2)->producer();
  for (Value* part : split.outputs()) output(conv(part, 2));
  EXPECT_NE(optimized().find("Split"), std::string::npos);
}

TEST_F(Pictures, ASweepPassesAConcatIntoItsLayers) {
  Value* x = picture("x", 4);
  output(conv(activated(add(Concat{1}, {conv(x, 16), conv(x, 32)})), 2));
  optimized();
  EXPECT_EQ(operators(), "Transpose, FusedConv, FusedConv, Concat, FusedConv, Transpose");
}

TEST_F(Pictures, ASweepStaysBehindAConcatOfRowsAndAnInterpolation) {
  Value* x = picture("x", 4);
  output(conv(activated(add(Concat{2}, {conv(x, 16), conv(x, 16)})), 2));
  output(conv(activated(resized(conv(x, 16))), 2));
  optimized();
  EXPECT_NE(operators().find("Concat, FusedElementwise"), std::string::npos) << operators();
  EXPECT_NE(operators().find("Resize, FusedElementwise"), std::string::npos) << operators();
}

TEST_F(Pictures, ASweepPrecedesARepetitionOfPixels) {
  Value* large = resized(conv(picture("x", 4), 16), {1, 1, 2, 2}, Interpolation::Nearest);
  output(conv(activated(large), 2));
  optimized();
  EXPECT_EQ(operators(), "Transpose, FusedConv, Resize, FusedConv, Transpose");
}

TEST_F(Pictures, AGroupNormalizationBetweenLayersStaysChannelsLast) {
  Value* y = add(GroupNormalization{2}, {conv(picture("x", 4), 6), weights({6}), weights({6})});
  output(conv(add(Relu{}, {y}), 2));
  optimized();
  EXPECT_EQ(operators(),
            "Transpose, FusedConv, FusedGroupStatistics, FusedElementwise, FusedConv, Transpose");
}

TEST_F(Pictures, AGroupNormalizationOfAnInputStaysWhole) {
  output(add(GroupNormalization{2}, {picture("x", 6), weights({6}), weights({6})}));
  optimized();
  EXPECT_EQ(operators(), "GroupNormalization");
}

TEST_F(Pictures, AResultIsTransposedBeforeItIsEnlarged) {
  output(resized(conv(picture("x", 4), 3)));
  optimized();
  EXPECT_EQ(operators(), "Transpose, FusedConv, Transpose, Resize");
}

TEST_F(Pictures, TheShapeOfATransposedInputOfUnknownRankIsRead) {
  feed.emplace_back(random_tensor({1, 2, 3, 4}, 1));
  Value* x = add(Transpose{{0, 3, 1, 2}}, {graph.add_input("x", {ElementType::F32})});
  output(add(Shape{1, 2}, {x}));
  EXPECT_NE(optimized().find("Shape(x)"), std::string::npos);
}

TEST_F(Pictures, OnlyAScatterOfWholeRowsBecomesScatterND) {
  Value* rows = add(Expand{}, {input("rows", {2, 1}, {}, ElementType::I64), list({2, 3})});
  output(add(ScatterElements{}, {input("x", {4, 3}), rows, input("whole", {2, 3})}));
  output(add(ScatterElements{}, {input("wider", {4, 5}), rows, input("part", {2, 3})}));
  simplified();
  EXPECT_EQ(result.outputs()[0].value->producer()->op().name(), "ScatterND");
  EXPECT_EQ(result.outputs()[1].value->producer()->op().name(), "ScatterElements");
}

}  // namespace
}  // namespace ingot::test
