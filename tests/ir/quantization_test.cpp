#include <bit>
#include <cmath>
#include <numeric>

#include "ir/convert.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

using enum ElementType;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Tensor typed(ElementType type, const Extents& shape, const std::vector<float>& values) {
  return convert(floats(shape, values), type);
}

testing::AssertionResult holds(const Tensor& tensor, const std::vector<float>& values) {
  return is_close(convert(tensor, F32), floats(tensor.shape(), values), {0, 0});
}

testing::AssertionResult refuses(const Operator& op, const std::vector<Tensor>& inputs,
                                 std::string_view part) {
  return raises(ErrorKind::Invalid, part, [&] { evaluate(op, inputs); });
}

TEST(Convert, AgreesWithTheCompilerOnEveryF16AndAroundEveryTie) {
  std::vector<std::uint16_t> codes(1 << 16);
  std::iota(codes.begin(), codes.end(), 0);
  std::vector<float> values;
  for (const std::uint16_t code : codes) values.push_back(std::bit_cast<_Float16>(code));
  ASSERT_TRUE(holds(Tensor::wrap(F16, {1 << 16}, codes.data()), values));

  std::vector<float> inputs{65519.996F, 65520, 1e10, kInfinity, kNan, 1e-30};
  for (std::size_t i = 0; i + 1 < values.size(); ++i) {
    const float tie = (values[i] + values[i + 1]) / 2;
    inputs.insert(inputs.end(), {tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)});
  }
  std::vector<float> rounded;
  for (const float input : inputs) rounded.push_back(static_cast<_Float16>(input));
  EXPECT_TRUE(holds(convert(Tensor::vector(inputs), F16), rounded));
}

TEST(Convert, RoundsWideNumbersOnlyOnce) {
  EXPECT_TRUE(holds(convert(Tensor::vector<double>({1 + 0x1p-11 + 0x1p-40, 1e300}), F16),
                    {1 + 0x1p-10, kInfinity}));
  EXPECT_TRUE(holds(convert(Tensor::scalar(1 + (3 * 0x1p-8) - 0x1p-40), BF16), {1 + 0x1p-7}));
  EXPECT_TRUE(holds(convert(Tensor::scalar(1 + 0x1p-4 + 0x1p-40), F8E4M3FN), {1.125}));
}

TEST(Convert, KeepsEveryFiniteCodeOfTheTinyFloats) {
  for (const ElementType type : kTinyFloats.members()) {
    for (int code = 0; code < 1 << bit_width(type); ++code) {
      const auto byte = static_cast<std::uint8_t>(code);
      const Tensor value = convert(Tensor::wrap(type, {}, &byte), F32);
      if (!std::isfinite(to_scalar<float>(value))) continue;
      EXPECT_EQ(convert(value, type).bits<std::uint8_t>()[0], byte) << to_string(type);
    }
  }
}

TEST(Cast, RoundsToPowersOfTwoInEachMode) {
  const Tensor x = floats({6}, {1.25, 1.5, 2, 0, kInfinity, kNan});
  EXPECT_TRUE(holds(evaluate(Cast{F8E8M0}, {x}), {2, 2, 2, 0x1p-127, 0x1p127, kNan}));
  EXPECT_TRUE(holds(evaluate(Cast{F8E8M0, true, RoundMode::Down}, {x}),
                    {1, 1, 2, 0x1p-127, 0x1p127, kNan}));
  EXPECT_TRUE(
      holds(evaluate(Cast{F8E8M0, false, RoundMode::Nearest}, {x}), {1, 2, 2, kNan, kNan, kNan}));
}

TEST(Cast, TracksContents) {
  const Dim size = Dim::symbol("n");
  const Type shape{I64, Dims{4}, Dims{0, 5, size, size + 1}};
  const auto contents = [&](ElementType to) {
    return Operator(Cast{to}).infer(Operands({{&shape}}, 1))[0].contents;
  };
  EXPECT_EQ(contents(I32), shape.contents);
  EXPECT_EQ(to_string(contents(Bool).value()), to_string(Dims{0, 1, Dim(), 1}));
  EXPECT_FALSE(contents(U8));
  EXPECT_FALSE(contents(F32));
}

TEST(BitCast, FollowsTheSignOfTinyIntegers) {
  EXPECT_TRUE(holds(evaluate(BitCast{U4}, {typed(I4, {2}, {-1, 7})}), {15, 7}));
  EXPECT_TRUE(holds(evaluate(BitCast{I2}, {typed(U2, {2}, {2, 1})}), {-2, 1}));
  EXPECT_TRUE(refuses(BitCast{U8}, {typed(I4, {1}, {1})}, "differ in width"));
}

TEST(QuantizeLinear, RoundsBeforeItAddsTheZeroPoint) {
  const Tensor x = floats({4}, {1, 3, kInfinity, -kInfinity});
  EXPECT_TRUE(
      holds(evaluate(QuantizeLinear{}, {x, floats({}, {2}), typed(U8, {}, {1})}), {1, 3, 255, 0}));
}

TEST(QuantizeLinear, HasNoIntegerForNan) {
  const Tensor x = floats({2}, {1, kNan});
  EXPECT_TRUE(refuses(QuantizeLinear{}, {x, floats({}, {2})}, "a NaN cannot be quantized"));
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "a NaN", [&] { evaluate_all(DynamicQuantizeLinear{}, {x}, 3); }));
}

TEST(QuantizeLinear, DividesInTheStatedPrecision) {
  const std::vector inputs{floats({1}, {2049}), floats({}, {1})};
  EXPECT_TRUE(holds(evaluate(QuantizeLinear{.output_dtype = I16}, inputs), {2049}));
  EXPECT_TRUE(
      holds(evaluate(QuantizeLinear{.output_dtype = I16, .precision = F16}, inputs), {2048}));
}

TEST(DequantizeLinear, TakesAShortLastBlock) {
  const std::vector inputs{typed(I4, {2, 3}, {1, 2, 3, -4, 5, 6}), floats({2, 2}, {1, 2, 3, 4})};
  EXPECT_TRUE(holds(evaluate(DequantizeLinear{.block_size = 2}, inputs), {1, 2, 6, -12, 15, 24}));
}

TEST(DequantizeLinear, RefusesParametersThatDoNotFit) {
  const Tensor x = Tensor::zeros(U8, {2, 3});
  const Tensor three = floats({3}, {1, 2, 3});
  EXPECT_TRUE(refuses(DequantizeLinear{.axis = 0}, {x, three}, "have the shape [2]"));
  EXPECT_TRUE(refuses(DequantizeLinear{.block_size = 2}, {x, three}, "have the shape [2, 2]"));
  EXPECT_TRUE(refuses(DequantizeLinear{}, {x, three, Tensor::zeros(U8, {2})}, "differ in shape"));
  EXPECT_TRUE(refuses(DequantizeLinear{}, {x, three, Tensor::zeros(I8, {3})}, "input 2 is i8"));
}

TEST(DynamicQuantizeLinear, GivesZerosAScaleOfOne) {
  const std::vector<Datum> outputs =
      evaluate_all(DynamicQuantizeLinear{}, {floats({2}, {0, 0})}, 3);
  EXPECT_TRUE(holds(outputs[0].tensor(), {0, 0}));
  EXPECT_TRUE(holds(outputs[1].tensor(), {1}));
  EXPECT_TRUE(holds(outputs[2].tensor(), {0}));
}

TEST(MatMulInteger, TakesAZeroPointForEachRowAndEachColumn) {
  const Tensor a = typed(U8, {2, 2}, {3, 4, 5, 7});
  const Tensor b = typed(I8, {2, 2}, {1, -2, 3, 4});
  const Tensor product =
      evaluate(MatMulInteger{}, {a, b, typed(U8, {2}, {1, 5}), typed(I8, {2}, {0, -2})});
  EXPECT_TRUE(holds(product, {11, 18, 6, 12}));
  EXPECT_TRUE(refuses(MatMulInteger{}, {a, b, a}, "does not broadcast to [2, 1]"));
}

TEST(MatMulInteger, SumsNothingToZero) {
  EXPECT_TRUE(holds(
      evaluate(MatMulInteger{}, {Tensor::zeros(U8, {2, 0}), Tensor::zeros(U8, {0, 1})}), {0, 0}));
}

TEST(QLinearConv, PadsWithTheZeroPointAndScalesEachChannel) {
  const QLinearConv op{{.window = {.pads = {1, 0}}}};
  std::vector inputs{typed(I8, {1, 1, 2}, {12, 14}),
                     floats({}, {0.5}),
                     typed(I8, {}, {10}),
                     typed(U8, {2, 1, 2}, {2, 3, 5, 0}),
                     floats({2}, {2, 4}),
                     typed(U8, {2}, {1, 2}),
                     floats({}, {1}),
                     typed(U8, {}, {100}),
                     typed(I32, {2}, {1, -1})};
  // The centred data [0, 2, 4] meets the weights [1, 2] and [3, -2].
  EXPECT_TRUE(holds(evaluate(op, inputs), {105, 111, 90, 94}));
  inputs[4] = floats({3}, {1, 1, 1});
  EXPECT_TRUE(refuses(op, inputs, "output channels"));
}

}  // namespace
}  // namespace ingot::test
