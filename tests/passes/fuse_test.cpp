#include "ir/graph_text.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/partial_sums.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

using Fuse = RewriteTest;
using Quantize = RewriteTest;

const PassOptions kChannelsFirst{{"channels-last"}};
const MaxPool kMaxPool{{.window = {.kernel_shape = {2, 2}, .strides = {2, 2}}}};

TEST_F(Fuse, ResidualAndActivationInEitherOrder) {
  Value* x = input("x", {1, 2, 4, 4}, {0, 2, 3});
  output(add(Relu{}, {add(Add{}, {x, conv(x, 2)})}));
  Value* clipped = add(Clip{}, {conv(x, 2), constant(Tensor::scalar(-0.5F))});
  output(add(Add{}, {clipped, x}));
  EXPECT_EQ(optimized(kChannelsFirst), R"(
%1 = FusedConv(x, f32[2, 2, 3, 3], f32[2], _, _, x)
%2 = FusedConv(x, f32[2, 2, 3, 3], f32[2], _, _, x)
return y=%1, y1=%2
)");
  EXPECT_EQ(result.nodes().front().origins, (std::vector<std::string>{"n1", "n2", "n3"}));
}

TEST_F(Fuse, LeavesAValueThatIsReadTwiceOrEnlarged) {
  Value* x = input("x", {1, 2, 4, 4});
  Value* twice = conv(x, 2);
  output(add(Mul{}, {twice, add(Tanh{}, {twice})}));
  output(add(Add{}, {conv(x, 1), x}));
  EXPECT_EQ(optimized(kChannelsFirst), R"(
%1 = FusedConv(x, f32[2, 2, 3, 3], f32[2])
%2 = FusedElementwise(%1, %1)
%3 = FusedConv(x, f32[1, 2, 3, 3], f32[1])
%4 = Add(%3, x)
return y=%2, y1=%4
)");
}

TEST_F(Fuse, ClipWithABoundFromTheUserStays) {
  output(add(Clip{}, {conv(input("x", {1, 2, 4, 4}), 2), input("low", {})}));
  optimized(kChannelsFirst);
  EXPECT_EQ(result.nodes().back().op().name(), "Clip");
}

TEST_F(Fuse, MatMulAndGemm) {
  Value* product = add(MatMul{}, {input("x", {2, 3, 4}), weights({4, 5})});
  output(add(Tanh{}, {add(Add{}, {weights({5}), product})}));
  output(add(Gemm{2, 3, false, true}, {input("a", {2, 4}), weights({5, 4}), input("c", {2, 1})}));
  EXPECT_EQ(optimized(), R"(
%1 = FusedMatMul(x, f32[4, 5], f32[5])
%2 = Mul(c, f32[])
%3 = FusedMatMul(a, f32[5, 4], _, _, _, %2)
return y=%1, y1=%3
)");
}

TEST_F(Fuse, ChannelsStayLastBetweenConvolutions) {
  Value* first = conv(input("x", {1, 2, 4, 4}, {0}), 3);
  Value* joined = add(Concat{1}, {first, add(Div{}, {first, weights({3, 1, 1}, 1, 2)})});
  output(conv(add(Relu{}, {batch_norm(add(kMaxPool, {joined}))}), 2));
  output(add(Shape{}, {joined}));
  EXPECT_EQ(optimized(), R"(
%1 = Transpose(x)
%2 = FusedConv(%1, f32[3, 2, 3, 3], f32[3])
%3 = Div(%2, f32[1, 1, 1, 3])
%4 = Concat(%2, %3)
%5 = FusedPool(%4)
%6 = FusedElementwise(%5, f32[1, 1, 1, 6], f32[1, 1, 1, 6])
%7 = FusedConv(%6, f32[2, 6, 3, 3], f32[2])
%8 = Transpose(%7)
%9 = Shape(%4)
%10 = Gather(%9, i64[4])
return y=%8, y1=%10
)");
  const ValueOrigin& origin = std::next(result.nodes().begin())->output()->origin;
  EXPECT_EQ(origin.tensor, "t1");
  EXPECT_EQ(origin.permutation, (Permutation{0, 2, 3, 1}));
}

TEST_F(Quantize, AResidualNetworkStaysInInt8) {
  Value* stem = add(kMaxPool, {add(Relu{}, {conv(input("x", {4, 4, 8, 8}), 4)})});
  Value* block = add(Relu{}, {add(Add{}, {conv(stem, 4), stem})});
  Value* projected = add(Relu{}, {add(Add{}, {conv(block, 8), conv(block, 8)})});
  Value* features = add(Flatten{}, {add(GlobalAveragePool{}, {projected})});
  output(add(Gemm{}, {features, weights({8, 3}), weights({3})}));
  EXPECT_EQ(quantized(), R"(
%1 = FusedElementwise(x)
%2 = Transpose(%1)
%3 = FusedConv(%2, i8[4, 4, 3, 3], f32[4], f32[4])
%4 = FusedPool(%3)
%5 = FusedConv(%4, i8[4, 4, 3, 3], f32[4], f32[4], _, %4)
%6 = FusedConv(%5, i8[8, 4, 3, 3], f32[8], f32[8])
%7 = FusedConv(%5, i8[8, 4, 3, 3], f32[8], f32[8], _, %6)
%8 = FusedPool(%7)
%9 = Reshape(%8, i64[2])
%10 = FusedMatMul(%9, i8[8, 3], f32[3], f32[3])
return y=%10
)");
  for (const Node& node : result.nodes()) {
    EXPECT_EQ(node.output()->type.element,
              node.output()->is_graph_output() ? ElementType::F32 : ElementType::U8);
  }
}

TEST_F(Quantize, ConcatAndAddOfStoredValuesStayInInt8) {
  Value* x = input("x", {2, 4, 6, 6});
  Value* left = conv(x, 4);
  Value* right = conv(left, 4);
  Value* sum = add(Add{}, {left, right});
  output(conv(add(Concat{1}, {right, sum, add(Relu{}, {conv(x, 2)})}), 2));
  quantized();
  for (const Node& node : result.nodes()) {
    if (node.output()->type.element == ElementType::U8) continue;
    EXPECT_EQ(node.output()->origin.tensor, graph.outputs()[0].value->origin.tensor)
        << to_text(result);
  }
}

TEST_F(Quantize, AReluKeepsItsMeaningBesideAnotherReader) {
  Value* inner = conv(input("x", {2, 4, 6, 6}), 4);
  output(conv(add(Relu{}, {inner}), 2));
  output(conv(inner, 2));
  output(inner);
  quantized();
  EXPECT_EQ(std::ranges::count_if(result.nodes(),
                                  [](const Node& node) {
                                    return node.op().is<FusedConv>() &&
                                           node.op().as<FusedConv>()->input;
                                  }),
            3);
}

TEST_F(Quantize, ZeroAndTinyWeightsKeepTheirBias) {
  Value* x = input("x", {8, 2});
  output(add(Gemm{},
             {x, constant(floats({2, 2}, {0, 1e-9F, 0, -1e-9F})), constant(floats({2}, {3, -4}))}));
  EXPECT_EQ(quantized(100), R"(
%1 = FusedElementwise(x)
%2 = FusedMatMul(%1, i8[2, 2], f32[2], f32[2])
return y=%2
)");
}

}  // namespace
}  // namespace ingot::test
