// Dynamic quantization, as it is written in ONNX and as it fuses.
#include "ir/convert.h"
#include "ir/interpreter.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/quantize/row_scaling.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class RowQuantization : public RewriteTest {
 protected:
  ScaledRows rows(Value* x, std::uint8_t zero_point = 128, std::int64_t first_axis = -1) {
    return quantize_rows(graph, x, first_axis, zero_point, nullptr);
  }
  Value* codes(const Extents& shape) {
    return constant(random_tensor(shape, graph.nodes().size(), -127, 127, ElementType::I8));
  }
  Value* matrix(const Extents& shape) {
    return add(DequantizeLinear{}, {codes(shape), weights({shape[1]}, 0.001, 0.004)});
  }
  Value* scaled_product(const ScaledRows& x) {
    return add(Mul{}, {add(MatMul{}, {x.steps, matrix({8, 8})}), x.scale});
  }
  Value* linear(const ScaledRows& x) { return add(Add{}, {scaled_product(x), weights({8})}); }
  Value* smoothed(Value* x) {
    return add(Add{}, {add(Mul{}, {x, weights({8}, 0.5, 2)}), weights({8})});
  }
  Value* static_linear(Value* x) {
    Value* scale = number(0.03F);
    Value* zero = constant(Tensor::scalar<std::uint8_t>(120));
    Value* real = add(DequantizeLinear{}, {add(QuantizeLinear{}, {x, scale, zero}), scale, zero});
    return add(MatMul{}, {real, matrix({8, 8})});
  }
  Value* attention(Value* query, Value* key, Value* value) {
    const auto heads = [&](Value* x, const Permutation& order) {
      return add(Transpose{order}, {add(Reshape{}, {x, list({0, 0, 2, 4})})});
    };
    Value* scores = add(MatMul{}, {heads(query, {0, 2, 1, 3}), heads(key, {0, 2, 3, 1})});
    Value* sums = add(MatMul{}, {add(Softmax{}, {scores}), heads(value, {0, 2, 1, 3})});
    return add(Reshape{}, {add(Transpose{{0, 2, 1, 3}}, {sums}), list({0, 0, 8})});
  }
  /// Its keys have no bias.
  Value* encoder_layer() {
    Value* x = add(LayerNormalization{}, {tokens(), weights({8}), weights({8})});
    const ScaledRows shared = rows(smoothed(x));
    Value* query = linear(shared);
    Value* key = scaled_product(shared);
    Value* value = linear(shared);
    return add(Add{}, {linear(rows(attention(query, key, value), 100)), x});
  }
  Value* tokens() { return input("x", {2, 5, 8}, {0, 1}); }
  Value* first_token(Value* x) {
    return add(Gather{1}, {x, constant(Tensor::scalar<std::int64_t>(0))});
  }
};

TEST_F(RowQuantization, EachRowFillsTheCodesOnItsWiderSide) {
  Value* x = graph.add_input("x", {ElementType::F32});
  const ScaledRows scaled = rows(x, 55);
  output(scaled.steps);
  output(scaled.scale);
  feed = {floats({3, 2}, {400, -21.4F, 10.2F, -27.5F, 0, 0})};
  const std::vector<Datum> results = interpret(graph, feed);
  EXPECT_TRUE(is_close(results[0], floats({3, 2}, {200, -11, 20, -55, 0, 0})));
  EXPECT_TRUE(is_close(results[1], floats({3, 1}, {2, 0.5F, 1e-20F}), {1e-6, 0}));
  EXPECT_NE(optimized().find("FusedRowQuantization"), std::string::npos);
  for (const Extents& empty : {Extents{2, 0}, Extents{0, 2}}) {
    feed = {floats(empty, {})};
    optimized({}, {1e-6, 0});
  }
}

TEST_F(RowQuantization, EveryZeroPointFuses) {
  Value* x = tokens();
  for (const std::uint8_t zero_point : {0, 1, 128, 254, 255}) output(linear(rows(x, zero_point)));
  optimized();
  EXPECT_EQ(result.nodes().size(), 10U);
}

TEST_F(RowQuantization, AnotherScaleStaysAsItIs) {
  Value* x = input("x", {4, 4});
  const auto quantize = [&](std::int64_t axis, float factor, std::uint8_t zero_point) {
    Value* reach = add(Mul{}, {add(ReduceMax{}, {x, list({axis})}), number(factor)});
    Value* steps = add(Div{}, {x, add(Max{}, {reach, number(0.001F)})});
    output(add(QuantizeLinear{}, {steps, number(1), constant(Tensor::scalar(zero_point))}));
  };
  quantize(0, 1 / 255.0F, 0);
  quantize(1, 1 / 250.0F, 0);
  quantize(1, 1 / 250.0F, 5);
  EXPECT_EQ(optimized().find("FusedRowQuantization"), std::string::npos);
}

TEST_F(RowQuantization, AnEncoderLayer) {
  output(encoder_layer());
  EXPECT_EQ(optimized(), R"(
%1, %2, %3 = FusedRowQuantization(x, f32[8], f32[8], f32[8], f32[8])
%4 = FusedMatMul(%1, i8[8, 24], _, f32[24], _, %2, f32[24])
%5 = FusedAttention(%4, %4, %4)
%6, %7 = FusedRowQuantization(%5)
%8 = FusedMatMul(%6, i8[8, 8], _, f32[8], _, %7, f32[8], %3)
return y=%8
)");
}

TEST_F(RowQuantization, AClassifierComputesOneQuery) {
  output(first_token(encoder_layer()));
  EXPECT_EQ(optimized(), R"(
%1, %2, %3 = FusedRowQuantization(x, f32[8], f32[8], f32[8], f32[8])
%4 = Gather(%1, i64[1])
%5 = Gather(%2, i64[1])
%6 = FusedMatMul(%4, i8[8, 8], _, f32[8], _, %5, f32[8])
%7 = FusedMatMul(%1, i8[8, 16], _, f32[16], _, %2, f32[16])
%8 = FusedAttention(%6, %7, %7)
%9, %10 = FusedRowQuantization(%8)
%11 = Gather(%3, i64[1])
%12 = FusedMatMul(%9, i8[8, 8], _, f32[8], _, %10, f32[8], %11)
%13 = Squeeze(%12, i64[1])
return y=%13
)");
}

TEST_F(RowQuantization, AStaticLayerStaysInt8BehindASelection) {
  output(first_token(static_linear(tokens())));
  EXPECT_EQ(optimized(), R"(
%1 = FusedElementwise(x)
%2 = Gather(%1, i64[1])
%3 = FusedMatMul(%2, i8[8, 8], _, f32[8])
%4 = Squeeze(%3, i64[1])
return y=%4
)");
}

TEST_F(RowQuantization, NormalizationAndAttentionWriteStaticCodes) {
  Value* x = add(RMSNormalization{}, {tokens(), weights({8})});
  Value* all = static_linear(smoothed(x));
  output(add(Add{}, {static_linear(attention(all, all, all)), x}));
  EXPECT_EQ(optimized(), R"(
%1, %2 = FusedRowQuantization(x, f32[8], f32[8], f32[8])
%3 = FusedMatMul(%1, i8[8, 8], _, f32[8])
%4 = FusedAttention(%3, %3, %3)
%5 = FusedMatMul(%4, i8[8, 8], _, f32[8], _, %2)
return y=%5
)");
}

TEST_F(RowQuantization, SmoothingSharesTheSweepOfAStaticQuantization) {
  output(static_linear(add(Mul{}, {tokens(), weights({8}, 0.5, 2)})));
  EXPECT_EQ(optimized(), R"(
%1 = FusedElementwise(x, f32[8])
%2 = FusedMatMul(%1, i8[8, 8], _, f32[8])
return y=%2
)");
}

TEST_F(RowQuantization, TheReshapesAroundAGemmGo) {
  Value* x = add(LayerNormalization{}, {input("x", {2, 5, 8}), weights({8})});
  const ScaledRows scaled = rows(smoothed(add(Reshape{}, {x, list({10, 8})})));
  Value* product = add(Mul{}, {add(Gemm{}, {scaled.steps, matrix({8, 3})}), scaled.scale});
  output(add(Gelu{}, {add(Reshape{}, {add(Add{}, {product, weights({3})}), list({2, 5, 3})})}));
  EXPECT_EQ(optimized(), R"(
%1, %2 = FusedRowQuantization(x, f32[8], f32[8], f32[8])
%3 = FusedMatMul(%1, i8[8, 3], _, f32[3], _, %2, f32[3])
return y=%3
)");
}

TEST_F(RowQuantization, AConvolutionScalesWholeSamplesInChannelsLast) {
  Value* x = input("x", {2, 3, 4, 5}, {0});
  for (int layer = 0; layer < 2; ++layer) {
    const ScaledRows scaled = rows(x, layer == 0 ? 128 : 0, 1);
    Value* kernel = add(DequantizeLinear{}, {codes({3, 3, 2, 2}), number(0.004F)});
    Value* product = add(Mul{}, {add(Conv{}, {scaled.steps, kernel}), scaled.scale});
    x = add(Relu{}, {add(Add{}, {product, weights({3, 1, 1})})});
  }
  output(x);
  EXPECT_EQ(optimized(), R"(
%1, %2 = FusedRowQuantization(x)
%3 = Transpose(%1)
%4 = FusedConv(%3, i8[3, 3, 2, 2], _, f32[3], _, %2, f32[1, 1, 1, 3])
%5, %6 = FusedRowQuantization(%4)
%7 = FusedConv(%5, i8[3, 3, 2, 2], _, f32[3], _, %6, f32[1, 1, 1, 3])
%8 = Transpose(%7)
return y=%8
)");
}

TEST_F(RowQuantization, OnnxRuntimesDynamicProductFuses) {
  const Node& quantizer = *add(DynamicQuantizeLinear{}, {tokens()}, 3)->producer();
  Value* sums =
      add(MatMulInteger{}, {quantizer.output(0), codes({8, 3}), quantizer.output(2), codes({3})});
  Value* scale = add(Mul{}, {quantizer.output(1), weights({3}, 0.001, 0.004)});
  Value* real = add(Mul{}, {add(Cast{ElementType::F32}, {sums}), scale});
  output(add(Relu{}, {add(Add{}, {real, weights({3})})}));
  EXPECT_EQ(optimized(), R"(
%1, %2, %3 = DynamicQuantizeLinear(x)
%4 = Mul(%2, f32[3])
%5 = Cast(%3)
%6 = Mul(%5, f32[3])
%7 = FusedMatMul(%1, i8[8, 1], _, f32[1])
%8 = Mul(%7, f32[3])
%9 = FusedMatMul(%1, i8[8, 3], _, f32[3], _, %6, %8, %4, f32[3])
return y=%9
)");
}

TEST_F(RowQuantization, OnnxRuntimesDynamicConvolutionFusesUnlessItHasGroups) {
  const Node& quantizer = *add(DynamicQuantizeLinear{}, {input("x", {1, 4, 5, 5})}, 3)->producer();
  for (const std::int64_t groups : {1, 4, 2}) {
    Value* sums =
        add(ConvInteger{{{.pads = {1, 1, 1, 1}}, groups}},
            {quantizer.output(0), codes({4, 4 / groups, 3, 3}), quantizer.output(2), codes({4})});
    output(add(Mul{}, {add(Cast{ElementType::F32}, {sums}), number(1e-4F)}));
  }
  optimized();
  const auto is_left = [](const Node& node) { return node.op().is<ConvInteger>(); };
  EXPECT_EQ(std::ranges::count_if(result.nodes(), is_left), 1);
  EXPECT_TRUE(declined("it has groups"));
}

}  // namespace
}  // namespace ingot::test
