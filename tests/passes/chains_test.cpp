// Elementwise chains, residual normalizations, and the epilogues of products in f32.
#include <cmath>

#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/normalization.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

using Chains = RewriteTest;
const PassOptions kChannelsFirst{{"channels-last"}};

TEST_F(Chains, KeepTheOrderOfOperands) {
  Value* x = input("x", {3, 5}, {0});
  Value* y = input("y", {5});
  Value* value = add(Div{}, {add(Sub{}, {y, x}), weights({5}, 1, 2)});
  value = add(Sqrt{}, {add(Abs{}, {add(Sub{}, {add(Mul{}, {value, value}), y})})});
  value = add(Div{}, {y, add(Exp{}, {add(Sub{}, {weights({}), value})})});
  output(add(Max{}, {y, add(Min{}, {value, weights({})})}));
  EXPECT_EQ(optimized(), "\n%1 = FusedElementwise(x, y, f32[5], y, y, y)\nreturn y=%1\n");
}

TEST_F(Chains, CarryNanAndInfinities) {
  Value* x = input("x", {4});
  feed[0] = floats({4}, {-1, 0, INFINITY, NAN});
  output(add(Neg{}, {add(Relu{}, {add(Log{}, {x})})}));
  EXPECT_EQ(optimized(), "\n%1 = FusedElementwise(x)\nreturn y=%1\n");
}

TEST_F(Chains, StopAtASharedOrEnlargedValue) {
  Value* shared = add(Exp{}, {input("x", {3})});
  output(shared);
  output(add(Add{}, {add(Sqrt{}, {shared}), input("wide", {4, 3})}));
  EXPECT_EQ(optimized(), "\n%1 = Exp(x)\n%2 = Sqrt(%1)\n%3 = Add(%2, wide)\nreturn y=%1, y1=%3\n");
}

TEST_F(Chains, LeaveIntegersAlone) {
  Value* x = input("x", {3}, {}, ElementType::I64);
  output(add(Abs{}, {add(Sub{}, {x, constant(integers({1, 2, 3}))})}));
  EXPECT_EQ(optimized(), "\n%1 = Sub(x, i64[3])\n%2 = Abs(%1)\nreturn y=%2\n");
}

TEST_F(Chains, StepsAreStoredByName) {
  using Kind = EpilogueStep::Kind;
  const Operator op = FusedElementwise{.epilogue = {{{Kind::SubtractFrom}, {Kind::Softsign}}}};
  AttributeReader reader(op.attributes());
  EXPECT_EQ(Operator(read_operator<FusedElementwise>(reader)), op);
  EXPECT_EQ(AttributeReader(op.attributes()).take<std::vector<std::string>>("epilogue"),
            (std::vector<std::string>{"SubFrom", "Softsign"}));
}

TEST_F(Chains, AMatMulOfTwoActivationsTakesAnEpilogue) {
  Value* product = add(MatMul{}, {input("a", {2, 3, 4}), input("b", {2, 4, 5})});
  output(add(Tanh{}, {add(Add{}, {product, input("c", {3, 1})})}));
  output(add(Relu{}, {add(MatMul{}, {input("m", {3, 4}), input("v", {4})})}));
  EXPECT_EQ(optimized(), R"(
%1 = FusedBatchMatMul(a, b, c)
%2 = MatMul(m, v)
%3 = Relu(%2)
return y=%1, y1=%3
)");
}

TEST_F(Chains, ConvTransposeTakesAnEpilogueAndKeepsChannelsLast) {
  Value* grown = add(ConvTranspose{{.strides = {2, 2}}},
                     {conv(input("x", {1, 2, 4, 4}), 3), weights({3, 5, 2, 2}), weights({5})});
  output(conv(add(PRelu{}, {grown, weights({5, 1, 1})}), 2));
  EXPECT_EQ(optimized(), R"(
%1 = Transpose(x)
%2 = FusedConv(%1, f32[3, 2, 3, 3], f32[3])
%3 = FusedConvTranspose(%2, f32[3, 5, 2, 2], f32[5], _, _, f32[1, 1, 1, 5])
%4 = FusedConv(%3, f32[2, 5, 3, 3], f32[2])
%5 = Transpose(%4)
return y=%5
)");
}

TEST_F(Chains, AnActivationMovesUpToItsLayers) {
  Value* x = input("x", {1, 2, 4, 4});
  const MaxPool pool{{.window = {.kernel_shape = {2, 2}}}};
  output(add(Relu{}, {add(Flatten{},
                          {add(Concat{1}, {add(pool, {conv(x, 2)}), add(pool, {conv(x, 3)})})})}));
  EXPECT_EQ(optimized(kChannelsFirst).find("Relu"), std::string::npos);
}

TEST_F(Chains, AFallingActivationStaysBehindMaxPooling) {
  const MaxPool pool{{.window = {.kernel_shape = {2, 2}}}};
  output(add(Gelu{}, {add(pool, {conv(input("x", {1, 2, 4, 4}), 2)})}));
  optimized(kChannelsFirst);
  EXPECT_TRUE(result.nodes().back().op().is<Gelu>());
}

TEST_F(Chains, AResidualJoinsItsNormalization) {
  Value* sum = add(Add{}, {input("x", {2, 3, 8}, {0}), input("r", {3, 8})});
  output(add(LayerNormalization{}, {sum, weights({8}), weights({8})}));
  EXPECT_EQ(optimized(), "\n%1 = FusedLayerNormalization(x, f32[8], f32[8], r)\nreturn y=%1\n");
}

TEST_F(Chains, TheSumIsKeptForItsOtherReaders) {
  Value* sum = add(Add{}, {input("x", {3, 8}), input("r", {3, 8})});
  output(add(Exp{}, {sum}));
  Value* normalized = add(RMSNormalization{}, {sum, weights({8})});
  output(add(QuantizeLinear{}, {normalized, constant(floats({}, {0.05F}))}));
  output(sum);
  EXPECT_EQ(optimized(), R"(
%1, %2 = FusedRMSNormalization(x, f32[8], _, r)
%3 = Exp(%2)
return y=%3, y1=%1, y2=%2
)");
}

TEST_F(Chains, ANormalizationWhoseScaleNeedsTheSumStays) {
  Value* sum = add(Add{}, {input("x", {8}), input("r", {8})});
  output(add(RMSNormalization{}, {sum, add(Exp{}, {sum})}));
  EXPECT_EQ(optimized().find("Fused"), std::string::npos);
}

}  // namespace
}  // namespace ingot::test
