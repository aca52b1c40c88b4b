// Quantized weights stay quantized in transposed convolutions, products, lookups and recurrent
// layers.
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/recurrent/recurrent.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/tiny_types.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

using enum ElementType;

class QuantizedWeights : public RewriteTest {
 protected:
  Value* codes(const Extents& shape, ElementType type) {
    const Tensor bytes = random_tensor(shape, ++seed_, -128, 127, I8);
    if (bit_width(type) == 8) return constant(Tensor::wrap(type, shape, bytes.data()).clone());
    Tensor tiny = Tensor::uninitialized(type, shape);
    encode_tiny_integers(bytes, tiny);
    return constant(tiny);
  }

  /// Weights with a scale for each index of the axis, or for each block along it.
  Value* stored(const Extents& shape, std::int64_t axis, ElementType type = I8,
                std::int64_t block_size = 0) {
    Extents scales = block_size > 0 ? shape : Extents{shape[axis]};
    if (block_size > 0) scales[axis] = ceil_divide(shape[axis], block_size);
    const bool is_unsigned = type == U8 || type == U4;
    return add(DequantizeLinear{axis, block_size},
               {codes(shape, type), weights(scales, 0.002, 0.01),
                is_unsigned ? codes(scales, type) : nullptr});
  }

  Value* dequantized(const Extents& shape) {
    return add(DequantizeLinear{},
               {input("x", shape, {}, U8), number(0.5), constant(Tensor::scalar<std::uint8_t>(1))});
  }

  std::string fused() { return optimized({{"channels-last"}}); }

 private:
  unsigned seed_ = 0;
};

TEST_F(QuantizedWeights, TheGroupsOfAConvTransposeShareTheirScales) {
  const ConvTranspose op{{.strides = {2, 2}}, 2};
  output(add(Relu{},
             {add(op, {dequantized({1, 4, 3, 3}), stored({4, 3, 3, 3}, 1, U8), weights({6})})}));
  EXPECT_EQ(fused(), R"(
%1 = FusedConvTranspose(x, i8[4, 3, 3, 3], f32[6], f32[6], i8[6])
return y=%1
)");
}

TEST_F(QuantizedWeights, ADepthwiseConvTransposeMayScaleItsFirstAxis) {
  output(add(ConvTranspose{.group = 4}, {dequantized({1, 4, 5}), stored({4, 2, 3}, 0)}));
  EXPECT_EQ(fused(), "\n%1 = FusedConvTranspose(x, i8[4, 2, 3], _, f32[8])\nreturn y=%1\n");
}

TEST_F(QuantizedWeights, ScalesOfInputChannelsKeepAConvTransposeInFloat) {
  output(add(ConvTranspose{}, {dequantized({1, 4, 5}), stored({4, 4, 3}, 0)}));
  EXPECT_NE(fused().find("DequantizeLinear(i8[4, 4, 3]"), std::string::npos);
  EXPECT_TRUE(declined("not per output channel"));
}

TEST_F(QuantizedWeights, AProductKeepsItsEpilogueAndPacksInt4) {
  Value* product = add(MatMul{}, {input("x", {2, 3, 71}, {1}), stored({71, 5}, 0, I4, 32)});
  output(add(Relu{}, {add(Add{}, {product, weights({5})})}));
  EXPECT_EQ(fused(),
            "\n%1 = FusedWeightsOnlyMatMul(x, u8[5, 36], f32[5], f32[5, 3])\nreturn y=%1\n");
}

TEST_F(QuantizedWeights, UnsignedWeightsKeepTheirZeroPoints) {
  Value* x = input("x", {2, 16});
  output(add(Gemm{.trans_b = true}, {x, stored({5, 16}, 0, U8)}));
  output(add(MatMul{}, {x, stored({16, 3}, 0, U4, 8)}));
  EXPECT_EQ(fused(), R"(
%1 = FusedWeightsOnlyMatMul(x, i8[5, 16], _, f32[5, 1], i8[5, 1])
%2 = FusedWeightsOnlyMatMul(x, u8[3, 8], _, f32[3, 2], i8[3, 2])
return y=%1, y1=%2
)");
}

TEST_F(QuantizedWeights, OtherScalesKeepTheirDequantizeLinear) {
  Value* x = input("x", {2, 16});
  output(add(MatMul{}, {x, stored({16, 16}, 0)}));
  output(add(MatMul{}, {x, stored({16, 16}, 1, I4, 8)}));
  output(add(MatMul{}, {x, stored({16, 16}, 0, I4, 3)}));
  output(add(Gather{1}, {stored({16, 16}, 0), list({3})}));
  output(add(Gather{}, {stored({16, 16}, 1), list({3})}));
  const std::string text = fused();
  EXPECT_EQ(text.find("FusedWeightsOnlyMatMul"), std::string::npos);
  EXPECT_EQ(text.find("FusedEmbedding"), std::string::npos);
  EXPECT_TRUE(declined("scales for whole rows"));
}

TEST_F(QuantizedWeights, ATableServesLookupsAndTheOutputLayer) {
  Value* table = stored({9, 40}, 1, I4, 32);
  Value* rows = add(Add{}, {add(Gather{}, {table, input("x", {2, 3}, {0}, I64)}),
                            add(Gather{}, {table, list({0, 1, -1})})});
  output(add(MatMul{}, {rows, add(Transpose{{1, 0}}, {table})}));
  EXPECT_EQ(fused(), R"(
%1 = FusedEmbedding(x, u8[9, 20], _, f32[9, 2])
%2 = FusedEmbedding(i64[3], u8[9, 20], _, f32[9, 2])
%3 = Add(%1, %2)
%4 = FusedWeightsOnlyMatMul(%3, u8[9, 20], _, f32[9, 2])
return y=%4
)");
}

TEST_F(QuantizedWeights, ProjectionsOfAttentionAreMerged) {
  Value* x = input("x", {1, 5, 48});
  const auto heads = [&](const Permutation& order) {
    Value* projected = add(Add{}, {add(MatMul{}, {x, stored({48, 8}, 0, I4, 32)}), weights({8})});
    return add(Transpose{order}, {add(Reshape{}, {projected, list({1, 5, 2, 4})})});
  };
  Value* scores = add(MatMul{}, {heads({0, 2, 1, 3}), heads({0, 2, 3, 1})});
  output(add(MatMul{}, {add(Softmax{}, {scores}), heads({0, 2, 1, 3})}));
  EXPECT_EQ(fused(), R"(
%1 = FusedWeightsOnlyMatMul(x, u8[24, 24], f32[24], f32[24, 2])
%2 = FusedAttention(%1, %1, %1)
return y=%2
)");
}

TEST_F(QuantizedWeights, RecurrentLayersTakeStaticDynamicAndFloatData) {
  Value* steps = dequantized({3, 2, 4});
  Value* scaled = add(Mul{}, {input("s", {3, 2, 1}), steps});
  const auto layer = [&](const Operator& op, Value* x, std::int64_t rows) {
    output(
        add(op, {x, stored({1, rows, 4}, 1), stored({1, rows, 2}, 1)}, 2)->producer()->output(1));
  };
  layer(LSTM{}, steps, 8);
  layer(GRU{}, scaled, 6);
  layer(RNN{}, scaled, 2);
  layer(RNN{}, input("f", {3, 2, 4}), 2);
  EXPECT_EQ(fused(), R"(
%1, %2 = FusedRecurrent(x, i8[1, 8, 4], i8[1, 8, 2], _, _, _, _, _, f32[8], f32[8])
%3, %4 = FusedRecurrent(x, i8[1, 6, 4], i8[1, 6, 2], _, _, _, _, _, f32[6], f32[6], s)
%5, %6 = FusedRecurrent(x, i8[1, 2, 4], i8[1, 2, 2], _, _, _, _, _, f32[2], f32[2], s)
%7, %8 = FusedRecurrent(f, i8[1, 2, 4], i8[1, 2, 2], _, _, _, _, _, f32[2], f32[2])
return y=%2, y1=%4, y2=%6, y3=%8
)");
}

TEST_F(QuantizedWeights, ARecurrentLayerWithScalesAlongItsDepthStaysPlain) {
  output(add(RNN{}, {input("x", {3, 1, 4}), stored({1, 4, 4}, 2), stored({1, 4, 4}, 1)}));
  EXPECT_EQ(fused().find("FusedRecurrent"), std::string::npos);
  EXPECT_TRUE(declined("scales along axis 1"));
}

}  // namespace
}  // namespace ingot::test
