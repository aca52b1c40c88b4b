// Neighbouring nodes that become one.
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

using enum ElementType;

class Merging : public RewriteTest {
 protected:
  Value* cast(Value* x, ElementType via, ElementType to) {
    return add(Cast{.to = to}, {add(Cast{.to = via}, {x})});
  }
  Value* slice(Value* x, std::int64_t axis, std::int64_t start, std::int64_t end,
               std::int64_t step = 1) {
    return add(Slice{}, {x, list({start}), list({end}), list({axis}), list({step})});
  }
  Value* padded(Value* x, float fill = 0) {
    return add(Pad{}, {x, list({0, 0, 1, 0, 0, 0, 0, 1}), number(fill)});
  }
  Value* image(const std::string& name) { return input(name, {1, 4, 5, 5}); }

  const Pooling pool{.window = {.kernel_shape = {2, 2}}};
  const Pooling mean{.kind = PoolKind::Average, .window = {.kernel_shape = {3, 3}}};
};

TEST_F(Merging, CastsThatLoseNothing) {
  output(cast(input("x", {4}), F64, F32));
  output(cast(input("b", {4}, {}, Bool), I32, F32));
  output(cast(input("i", {4}, {}, I16), F32, I64));
  EXPECT_EQ(simplified(), "\n%1 = Cast(b)\n%2 = Cast(i)\nreturn y=x, y1=%1, y2=%2\n");
}

TEST_F(Merging, NoCastsThatLoseSomething) {
  Value* x = input("x", {4});
  for (const ElementType via : {I32, Bool, F16}) output(cast(x, via, F32));
  output(cast(input("i", {4}, {}, I32), F32, I32));
  output(cast(input("s", {4}, {}, I8), U16, I32));
  output(cast(input("w", {4}, {}, I16), F32, I8));
  output(cast(input("h", {4}, {}, F16), BF16, F16));
  simplified();
  EXPECT_EQ(result.nodes().size(), 14U);
}

TEST_F(Merging, ReluAndClip) {
  Value* x = input("x", {32});
  output(add(Clip{}, {add(Relu{}, {x}), number(-0.5), number(0.5)}));
  output(add(Relu{}, {add(Clip{}, {x, number(-0.5), number(-0.25)})}));
  output(add(Min{}, {number(0.75), add(Max{}, {x, number(0.25)})}));
  output(add(Relu{}, {add(Clip{}, {x, number(-1)})}));
  output(add(Relu{}, {add(Min{}, {x, weights({32})})}));
  EXPECT_EQ(simplified(), R"(
%1 = Clip(x, f32[], f32[])
%2 = Clip(x, f32[], f32[])
%3 = Clip(x, f32[], f32[])
%4 = Relu(x)
%5 = Min(x, f32[32])
%6 = Relu(%5)
return y=%1, y1=%2, y2=%3, y3=%4, y4=%6
)");
}

TEST_F(Merging, ALongChainKeepsEveryOrigin) {
  Value* y = input("x", {2});
  for (int step = 0; step < 300; ++step) y = add(Relu{}, {y});
  output(y);
  EXPECT_EQ(simplified(), "\n%1 = Relu(x)\nreturn y=%1\n");
  EXPECT_EQ(result.nodes().front().origins.size(), 300U);
  EXPECT_EQ(result.nodes().front().name(), "n1");
}

TEST_F(Merging, AnEpilogueStaysWithinWhatKernelsTake) {
  Value* y = conv(image("x"), 2);
  for (int step = 0; step < 40; ++step) y = add(Tanh{}, {y});
  output(y);
  optimized();
  const auto layer = std::ranges::find_if(
      result.nodes(), [](const Node& node) { return node.op().is<FusedConv>(); });
  ASSERT_NE(layer, result.nodes().end());
  EXPECT_EQ(layer->op().as<FusedConv>()->epilogue.steps.size(), 24U);
}

TEST_F(Merging, Slices) {
  Value* x = input("x", {9, 9}, {0});
  output(slice(slice(slice(x, 0, 1, 8, 2), 1, -7, -1), 0, 1, INT64_MAX, 2));
  // Where the size is dynamic, a bound that counts from the end is not known.
  output(slice(slice(x, 0, 2, 7), 0, -2, INT64_MAX));
  EXPECT_EQ(simplified(), R"(
%1 = Slice(x, i64[2], i64[2], i64[2], i64[2])
%2 = Slice(x, i64[1], i64[1], i64[1], i64[1])
%3 = Slice(%2, i64[1], i64[1], i64[1], i64[1])
return y=%1, y1=%3
)");
}

TEST_F(Merging, SlicesThatTileAnAxis) {
  Value* x = input("x", {2, 6});
  output(slice(x, 1, -2, 100));
  output(slice(x, -1, 0, 4));
  Value* z = input("z", {2, 6});
  output(slice(z, 1, 0, 2));
  output(slice(z, 1, 3, 6));
  EXPECT_EQ(simplified(), R"(
%1, %2 = Split(x, i64[2])
%3 = Slice(z, i64[1], i64[1], i64[1], i64[1])
%4 = Slice(z, i64[1], i64[1], i64[1], i64[1])
return y=%2, y1=%1, y2=%3, y3=%4
)");
}

TEST_F(Merging, ConcatsAlongOneAxis) {
  Value* x = input("x", {2, 2});
  Value* z = input("z", {2, 2});
  output(add(Concat{1}, {x, add(Concat{-1}, {z, x})}));
  output(add(Concat{1}, {add(Concat{0}, {x, z}), weights({4, 1})}));
  const std::vector<Value*> halves = add(Split{0, 2}, {x}, 2)->producer()->outputs();
  output(add(Concat{0}, halves));
  output(add(Concat{1}, halves));
  EXPECT_EQ(simplified(), R"(
%1 = Concat(x, z, x)
%2 = Concat(x, z)
%3 = Concat(%2, f32[4, 1])
%4, %5 = Split(x)
%6 = Concat(%4, %5)
return y=%1, y1=%3, y2=x, y3=%6
)");
}

TEST_F(Merging, AReshapeOfUnknownRankUnlessItCopiesASize) {
  Value* x = input("x", {2, 1, 3}, {0});
  Value* squeezed = add(Squeeze{}, {x});
  output(add(Reshape{}, {squeezed, list({-1, 2})}));
  output(add(Reshape{}, {squeezed, list({-1, 0})}));
  EXPECT_EQ(simplified(), R"(
%1 = Squeeze(x)
%2 = Reshape(x, i64[2])
%3 = Reshape(%1, i64[2])
return y=%2, y1=%3
)");
}

TEST_F(Merging, PadIntoConvAndPooling) {
  output(conv(padded(image("a")), 2));
  output(add(Conv{{.auto_pad = AutoPad::Valid}}, {padded(image("b")), weights({2, 4, 2, 2})}));
  output(add(AveragePool{mean}, {padded(image("c"))}));
  output(add(MaxPool{pool}, {padded(add(Relu{}, {image("d")}))}));
  EXPECT_EQ(simplified(), R"(
%1 = Conv(a, f32[2, 4, 3, 3], f32[2])
%2 = Conv(b, f32[2, 4, 2, 2])
%3 = AveragePool(c)
%4 = Relu(d)
%5 = MaxPool(%4)
return y=%1, y1=%2, y2=%3, y3=%5
)");
}

TEST_F(Merging, NoPadThatTheWindowCannotExpress) {
  output(conv(padded(image("a"), 1), 2));
  output(add(Conv{{.auto_pad = AutoPad::SameUpper}}, {padded(image("b")), weights({2, 4, 2, 2})}));
  output(add(MaxPool{pool}, {padded(image("c"))}));
  Pooling uncounted = mean;
  uncounted.window.pads = {1, 1, 1, 1};
  output(add(AveragePool{uncounted}, {padded(image("d"))}));
  output(conv(add(Pad{}, {image("e"), list({0, 1, 0, 0, 0, 0, 0, 0})}), 2));
  simplified();
  EXPECT_EQ(result.nodes().size(), 10U);
  EXPECT_TRUE(declined("the Pad adds other values"));
}

TEST_F(Merging, NoPadIntoPoolingOverAnEmptyPicture) {
  Value* empty = add(Relu{}, {input("x", {1, 4, 0, 5})});
  output(add(MaxPool{pool}, {add(Pad{}, {empty, list({0, 0, 1, 0, 0, 0, 1, 0})})}));
  simplified();
  EXPECT_TRUE(declined("its own padding cannot express the Pad's"));
}

TEST_F(Merging, SubnormalWeightsGoOnlyBesideOrdinaryOnes) {
  output(add(MatMul{}, {input("a", {3, 2}), constant(floats({2, 2}, {1e-40F, 2, 3, 4}))}));
  output(add(MatMul{}, {input("b", {3, 2}), constant(floats({2, 2}, {1e-40F, 1e-37F, 0, 0}))}));
  simplified();
  EXPECT_EQ(result.nodes().front().input(1)->constant()->values<float>()[0], 0);
  EXPECT_EQ(result.nodes().back().input(1)->constant()->values<float>()[0], 1e-40F);
}

TEST_F(Merging, BatchNormalizationIntoAGroupedConvTranspose) {
  Value* spread = add(ConvTranspose{.group = 2}, {image("x"), weights({4, 3, 2, 2})});
  output(add(Mul{}, {batch_norm(spread), weights({6, 1, 1})}));
  EXPECT_EQ(simplified(), "\n%1 = ConvTranspose(x, f32[4, 3, 2, 2], f32[6])\nreturn y=%1\n");
}

TEST_F(Merging, AShiftIntoTheNextLayerOnlyWithoutPadding) {
  const auto affine = [&](Value* x) {
    return add(Mul{}, {add(Add{}, {x, weights({4, 1, 1})}), weights({4, 1, 1}, 0.5, 2)});
  };
  output(add(Conv{.group = 2}, {affine(image("a")), weights({6, 2, 2, 2})}));
  output(conv(affine(image("b")), 2));
  output(add(Gemm{.alpha = 2}, {add(Sub{}, {weights({3}), input("c", {2, 3})}), weights({3, 4})}));
  output(add(MatMul{}, {add(Sub{}, {input("d", {2, 3}), number(1000)}), weights({3, 4})}));
  EXPECT_EQ(simplified(), R"(
%1 = Conv(a, f32[6, 2, 2, 2], f32[6])
%2 = Add(b, f32[4, 1, 1])
%3 = Conv(%2, f32[2, 4, 3, 3], f32[2])
%4 = Gemm(c, f32[3, 4], f32[4])
%5 = Sub(d, f32[])
%6 = MatMul(%5, f32[3, 4])
return y=%1, y1=%3, y2=%4, y3=%6
)");
}

TEST_F(Merging, TransposesAndAddIntoGemm) {
  Value* a = input("a", {3, 2});
  Value* b = input("b", {4, 3});
  Value* product = add(MatMul{}, {add(Transpose{{1, 0}}, {a}), add(Transpose{{1, 0}}, {b})});
  output(add(Add{}, {input("c", {4}), product}));
  output(add(Add{}, {add(MatMul{}, {b, a}), weights({5, 1, 2})}));
  EXPECT_EQ(simplified(), R"(
%1 = Gemm(a, b, c)
%2 = MatMul(b, a)
%3 = Add(%2, f32[5, 1, 2])
return y=%1, y1=%3
)");
}

TEST_F(Merging, ATransposeIntoQuantizedWeights) {
  Value* codes = constant(Tensor::of<std::int8_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
  Value* real = add(DequantizeLinear{.axis = 0}, {codes, weights({2}, 0.5, 1)});
  output(add(MatMul{}, {input("x", {1, 4, 3}), add(Transpose{{1, 0}}, {real})}));
  EXPECT_EQ(simplified(), R"(
%1 = DequantizeLinear(i8[3, 2], f32[2])
%2 = MatMul(x, %1)
return y=%2
)");
}

TEST_F(Merging, NoDoublingOfAConstantWithoutEnd) {
  Value* x = weights({4096});
  for (int step = 0; step < 5; ++step) x = add(Concat{}, {x, x});
  output(x);
  simplified();
  ASSERT_EQ(result.constants().size(), 1U);
  EXPECT_EQ(result.constants()[0]->constant()->size(), 16384);
}

}  // namespace
}  // namespace ingot::test
