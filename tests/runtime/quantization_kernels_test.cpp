#include <random>

#include "ir/convert.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "runtime/product/exact/codes.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

using enum ElementType;

constexpr Tolerance kExact{.relative = 0, .absolute = 0};
constexpr std::string_view kWidening = "vector:widening_int8";

class Draws {
 public:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(engine_);
  }
  bool coin() { return between(0, 1) == 1; }
  ElementType byte_type() { return coin() ? U8 : I8; }

  Tensor reals(const Extents& shape, double low, double high) {
    return random_tensor(shape, engine_(), low, high);
  }
  Tensor codes(const Extents& shape, ElementType type) {
    const CodeRange range = CodeRange::of(type);
    return convert(random_tensor(shape, engine_(), range.lowest, range.highest, I32), type);
  }

 private:
  std::mt19937 engine_{7};
};

struct ConvCase {
  /// By turns plain, pointwise, grouped and depthwise.
  ConvCase(Draws& draws, int index) {
    const int kind = index % 4;
    conv.group = kind < 2 ? 1 : draws.between(2, kind == 2 ? 3 : 40);
    const std::int64_t depth = kind == 3 ? 1 : draws.between(1, 9);
    channels = conv.group * (kind == 3 ? 1 : draws.between(1, 40));
    data = {draws.between(1, 2), conv.group * depth};
    weights = {channels, depth};
    const std::int64_t rank = draws.between(1, 3);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      data.push_back(draws.between(5, 5 + (30 / rank / rank)));
      weights.push_back(kind == 1 ? 1 : draws.between(1, 3));
      if (kind == 1) continue;
      conv.window.strides.push_back(draws.between(1, 2));
      conv.window.dilations.push_back(draws.between(1, 2));
      conv.window.pads.insert(conv.window.pads.end(), {draws.between(0, 2), draws.between(0, 2)});
    }
  }

  Conv conv;
  Extents data;
  Extents weights;
  std::int64_t channels;
};

/// Checks the operator with i32 sums and its QLinear twin, with constant or fed weights.
void expect_products_match(Draws& draws, const Operator& integer, const Operator& linear,
                           const Extents& data_shape, const Extents& weights_shape,
                           std::int64_t channels) {
  const Tensor data = draws.codes(data_shape, draws.byte_type());
  const Tensor weights = draws.codes(weights_shape, draws.byte_type());
  const Extents each = draws.coin() ? Extents{channels} : Extents{};
  const Tensor data_zero = draws.codes({}, data.type());
  const Tensor weights_zero = draws.codes(each, weights.type());
  const std::size_t fed = draws.coin() ? 1 : 4;
  EXPECT_TRUE(kernel_matches_reference(
      {integer, {data, weights, data_zero, weights_zero}, fed, 1, kExact},
      integer.is<MatMulInteger>() && weights.type() == I8 && data.type() == U8 ? "" : kWidening));

  std::vector inputs{data,
                     Tensor::scalar(0.02F),
                     data_zero,
                     weights,
                     draws.reals(each, 0.01, 0.03),
                     weights_zero,
                     Tensor::scalar(0.5F),
                     draws.codes({}, draws.byte_type())};
  if (linear.is<QLinearConv>() && draws.coin()) {
    inputs.push_back(random_tensor({channels}, 1, -30000, 30000, I32));
  }
  EXPECT_TRUE(kernel_matches_reference({linear, inputs, fed, 1, kExact}, kWidening));
}

TEST(WideningKernel, ConvolvesExactly) {
  Draws draws;
  for (int i = 0; i < 48; ++i) {
    const ConvCase test(draws, i);
    expect_products_match(draws, ConvInteger{test.conv}, QLinearConv{test.conv}, test.data,
                          test.weights, test.channels);
  }
}

TEST(WideningKernel, MultipliesMatricesExactly) {
  const std::vector<std::pair<Extents, Extents>> shapes{
      {{1, 1}, {1, 1}},        {{7}, {7}},
      {{5, 9}, {9}},           {{9}, {2, 9, 4}},
      {{1, 300}, {300, 257}},  {{131, 33}, {33, 70}},
      {{2, 3, 8}, {1, 8, 17}}, {{2, 1, 7, 5}, {3, 5, 33}},
      {{4, 6}, {2, 6, 3}}};
  Draws draws;
  for (int round = 0; round < 4; ++round) {
    for (const auto& [a, b] : shapes) {
      expect_products_match(draws, MatMulInteger{}, QLinearMatMul{}, a, b,
                            b.size() > 1 ? b.back() : 1);
    }
  }
}

TEST(WideningKernel, TakesZeroPointsForEachRowAndColumnOfEachMatrix) {
  Draws draws;
  const Tensor a = draws.codes({2, 7, 5}, U8);
  const Tensor b = draws.codes({2, 5, 3}, I8);
  for (const Extents& rows : {Extents{7}, Extents{2, 7, 1}, Extents{2, 1, 1}}) {
    const std::vector inputs{a, b, draws.codes(rows, U8), draws.codes({2, 1, 3}, I8)};
    EXPECT_TRUE(kernel_matches_reference({MatMulInteger{}, inputs, 1, 1, kExact}, kWidening));
  }
}

TEST(WideningKernel, AddsABiasAtTheEndOfItsRangeWithoutWrapping) {
  const std::vector inputs{Tensor::of<std::uint8_t>({1, 1, 1}, {200}),
                           Tensor::scalar(1.0F),
                           Tensor::scalar<std::uint8_t>(0),
                           Tensor::of<std::int8_t>({2, 1, 1}, {-100, 100}),
                           Tensor::scalar(0x1p-26F),
                           Tensor::scalar<std::int8_t>(0),
                           Tensor::scalar(1.0F),
                           Tensor::scalar<std::int8_t>(0),
                           Tensor::vector<std::int32_t>({INT32_MIN, INT32_MAX})};
  EXPECT_EQ(evaluate(QLinearConv{}, inputs), Tensor::of<std::int8_t>({1, 2, 1}, {-32, 32}));
  EXPECT_TRUE(kernel_matches_reference({QLinearConv{}, inputs, 1, 1, kExact}, "vector"));
}

// Neighbouring products saturate 16 bits, and the sums have more digits than f32.
TEST(MatMulIntegerKernel, IsExactOnLargeSumsWhicheverKernelRuns) {
  for (const std::int64_t rows : {1, 40}) {
    for (const std::int64_t columns : {1, 50}) {
      const Tensor a = random_tensor({rows, 2001}, 1, 240, 255, U8);
      const Tensor b = random_tensor({2001, columns}, 2, 110, 127, I8);
      EXPECT_TRUE(kernel_matches_reference({MatMulInteger{}, {a, b}, 1, 1, kExact}, ""));
      const std::vector inputs{a, b, Tensor::scalar<std::uint8_t>(131),
                               Tensor::scalar<std::int8_t>(-128)};
      EXPECT_TRUE(kernel_matches_reference({MatMulInteger{}, inputs, 3, 1, kExact}, ""));
    }
  }
}

/// Gives the layer weight zero points, which oneDNN declines, and a residual sum.
template <class Op>
void expect_layer_matches(Draws& draws, Op op, const Extents& data, const Extents& weights,
                          std::int64_t channels) {
  op.input = Quantization{0.02F, draws.between(0, 255)};
  std::vector inputs{draws.codes(data, U8), draws.codes(weights, I8),
                     draws.coin() ? draws.reals({channels}, -1, 1) : Tensor(),
                     draws.reals({channels}, 0.001, 0.002), random_tensor({channels}, 1, 1, 9, I8)};
  inputs.push_back(draws.reals(evaluate(op, inputs).shape(), -1, 1));
  op.epilogue.steps = {{EpilogueStep::Kind::Add}, {.activation = {Activation::Kind::Relu}}};
  EXPECT_TRUE(kernel_matches_reference({op, inputs}, kWidening));
  op.epilogue.output = Quantization{0.05F, 3};
  EXPECT_TRUE(kernel_matches_reference({op, inputs, 1, 1, {.absolute = 1}}, kWidening));
}

TEST(WideningKernel, RunsFusedLayers) {
  Draws draws;
  for (int i = 0; i < 16; ++i) {
    const ConvCase test(draws, i);
    const FusedConv op{{}, test.conv, i >= 4};
    expect_layer_matches(draws, op, as_stored(test.data, op.channels_last), test.weights,
                         test.channels);
  }
  expect_layer_matches(draws, FusedMatMul{{}, false}, {2, 60, 65}, {65, 150}, 150);
  expect_layer_matches(draws, FusedMatMul{{}, true}, {65}, {150, 65}, 150);
}

TEST(QuantizationKernels, MatchTheReferenceAtEveryGranularity) {
  struct Granularity {
    std::int64_t axis;
    std::int64_t block_size;
    Extents scale;
  };
  const Extents shape{3, 37, 301};
  const std::vector<Granularity> cases{
      {1, 0, {}}, {1, 0, {37}}, {-1, 0, {301}}, {1, 8, {3, 5, 301}}, {2, 32, {3, 37, 10}}};
  Draws draws;
  for (const auto& [axis, block_size, scale_shape] : cases) {
    for (const ElementType type : {U8, I8, I4}) {
      const Tensor scale = draws.reals(scale_shape, 0.01, 0.1);
      const Tensor zero_point = type == U8 && axis == 1 ? Tensor() : draws.codes(scale_shape, type);
      EXPECT_TRUE(kernel_matches_reference({QuantizeLinear{axis, block_size},
                                            {draws.reals(shape, -4, 4), scale, zero_point},
                                            1,
                                            1,
                                            kExact},
                                           "vector"));
      EXPECT_TRUE(kernel_matches_reference({DequantizeLinear{axis, block_size},
                                            {draws.codes(shape, type), scale, zero_point},
                                            1,
                                            1,
                                            kExact},
                                           "vector"));
    }
  }
}

TEST(QuantizationKernels, RoundTiesToEvenAndSaturateHugeValues) {
  const std::vector inputs{floats({6}, {0.5, 1.5, -0.5, -2.5, 3e38, -3e38}), Tensor::scalar(1.0F),
                           Tensor::scalar<std::int8_t>(1)};
  EXPECT_TRUE(kernel_matches_reference({QuantizeLinear{}, inputs, 1, 1, kExact}, "vector"));
}

TEST(QuantizationKernels, FindTheRangeOfTheData) {
  for (const Tensor& data : {random_tensor({40001}, 1, -1, 3), random_tensor({3, 3}, 2, 1, 2),
                             random_tensor({}, 3, -2, -1), Tensor::zeros(F32, {5})}) {
    EXPECT_TRUE(
        kernel_matches_reference({DynamicQuantizeLinear{}, {data}, 1, 3, kExact}, "vector"));
  }
}

TEST(CastKernel, SharesTheElementsAmongThreads) {
  for (const auto& [from, to] : {std::pair(F32, F16), {F16, F32}, {I32, F32}, {I64, Bool}}) {
    const Tensor data = convert(random_tensor({3, 11111}, 1, -9, 9), from);
    EXPECT_TRUE(kernel_matches_reference({Cast{to}, {data}, 1, 1, kExact}, "vector"));
  }
}

}  // namespace
}  // namespace ingot::test
