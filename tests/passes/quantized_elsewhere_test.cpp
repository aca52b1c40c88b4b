// Models that were quantized elsewhere end up on int8 nodes.
#include "ir/convert.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/transpose.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

using enum ElementType;

class QuantizedElsewhere : public RewriteTest {
 protected:
  /// The scale, and a zero point near the middle of the type.
  std::pair<Value*, Value*> parameters(float scale, ElementType type) {
    return {constant(Tensor::scalar(scale)),
            constant(convert(Tensor::scalar(type == U8 ? 121 : -7), type))};
  }
  Value* rescale(const Operator& op, Value* x, ElementType type) {
    const auto [scale, zero_point] = parameters(kStep, type);
    return add(op, {x, scale, zero_point});
  }
  Value* codes(const Extents& shape, ElementType type) {
    return constant(type == U8 ? random_tensor(shape, 1, 0, 255, U8)
                               : random_tensor(shape, 1, -128, 127, I8));
  }
  Value* linear(const Operator& op, Value* x, Value* w, std::int64_t channels,
                Value* bias = nullptr) {
    const auto [scale, zero_point] = parameters(kStep, x->type.element);
    std::vector inputs{x,
                       scale,
                       zero_point,
                       w,
                       weights({channels}, 0.001, 0.004),
                       parameters(1, w->type.element).second,
                       scale,
                       zero_point};
    if (bias != nullptr) inputs.push_back(bias);
    return add(op, inputs);
  }

  /// Requantization may differ by one step.
  std::string fused() { return optimized({{"channels-last"}}, {0, 1.01 * kStep}); }

  /// Both types must give the same graph.
  void expect_convolution_runs_in_int8(ElementType type) {
    Value* x = rescale(QuantizeLinear{}, input("x", {1, 2, 6, 6}), type);
    Value* bias = constant(Tensor::vector<std::int32_t>({4000, -4000, 0}));
    Value* features = linear(QLinearConv{}, x, codes({3, 2, 3, 3}, type), 3, bias);
    output(rescale(DequantizeLinear{},
                   add(MaxPool{{.window = {.kernel_shape = {2, 2}}}}, {features}), type));
    EXPECT_EQ(fused(), R"(
%1 = FusedElementwise(x)
%2 = FusedConv(%1, i8[3, 2, 3, 3], f32[3], f32[3], i8[3])
%3 = FusedPool(%2)
%4 = DequantizeLinear(%3, f32[], u8[])
return y=%4
)");
  }

  static constexpr float kStep = 0.01F;
};

TEST_F(QuantizedElsewhere, UnsignedConvolution) { expect_convolution_runs_in_int8(U8); }
TEST_F(QuantizedElsewhere, SignedConvolution) { expect_convolution_runs_in_int8(I8); }

TEST_F(QuantizedElsewhere, SignedInputsAndOutputsKeepTheirType) {
  Value* x = input("x", {4, 5}, {}, I8);
  Value* both = add(Concat{0}, {x, codes({1, 5}, I8)});
  output(linear(QLinearMatMul{}, both, codes({5, 3}, I8), 3));
  output(both);
  EXPECT_EQ(optimized({}, {0, 1}), R"(
%1 = DequantizeLinear(x, f32[])
%2 = FusedElementwise(%1)
%3 = Concat(%2, u8[1, 5])
%4 = Concat(x, i8[1, 5])
%5 = FusedMatMul(%3, i8[5, 3], _, f32[3], i8[3])
%6 = QuantizeLinear(%5, f32[], i8[])
return y=%6, y1=%4
)");
}

TEST_F(QuantizedElsewhere, ABatchOfMatricesKeepsItsOperator) {
  output(linear(QLinearMatMul{}, input("x", {4, 5}, {}, I8), codes({2, 5, 3}, I8), 3));
  EXPECT_NE(fused().find("QLinearMatMul"), std::string::npos);
  EXPECT_TRUE(declined("not one matrix"));
}

TEST_F(QuantizedElsewhere, WeightsThatAreTransposedAfterDequantizing) {
  Value* x = rescale(DequantizeLinear{}, rescale(QuantizeLinear{}, input("x", {2, 4}), I8), I8);
  Value* w = add(DequantizeLinear{.axis = 0}, {codes({4, 4}, I8), weights({4}, 0.01, 0.1)});
  output(add(MatMul{}, {x, add(Transpose{{1, 0}}, {w})}));
  EXPECT_EQ(optimized(), R"(
%1 = FusedElementwise(x)
%2 = FusedMatMul(%1, i8[4, 4], _, f32[4])
return y=%2
)");
}

}  // namespace
}  // namespace ingot::test
