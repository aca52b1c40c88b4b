#include "ir/tiny_types.h"

#include <cmath>
#include <limits>

#include "base/error.h"

namespace ingot {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// A sign bit, an exponent and a mantissa, with subnormals. Codes above `largest` are not finite.
struct SignedFormat {
  int mantissa_bits;
  int bias;
  unsigned largest;
  /// The code of NaN. If it is the sign bit, there is no negative zero.
  unsigned nan;
  /// What a value out of range becomes when it does not saturate.
  unsigned overflow;
  unsigned sign = 0x80;
  bool has_nan = true;

  bool lacks_negative_zero() const { return has_nan && nan == sign; }

  float decode(unsigned code) const {
    if (has_nan && code == nan) return kNan;
    const unsigned magnitude = code & (sign - 1);
    const int exponent = static_cast<int>(magnitude >> mantissa_bits);
    const unsigned one = 1U << mantissa_bits;
    const unsigned significand = (magnitude % one) + (exponent > 0 ? one : 0);
    float value =
        std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - bias - mantissa_bits);
    if (magnitude > largest) {
      const bool infinite = magnitude == overflow && overflow != nan;
      value = infinite ? std::numeric_limits<float>::infinity() : kNan;
    }
    return (code & sign) != 0 ? -value : value;
  }

  unsigned encode(double value, bool saturate) const {
    const unsigned sign_bit = std::signbit(value) ? sign : 0;
    if (std::isnan(value)) return nan | sign_bit;
    // Far beyond the range of every format, and small enough for its code to fit an int.
    constexpr double kHuge = 0x1p64;
    const double size = std::min(std::abs(value), kHuge);
    const int exponent = std::max(std::ilogb(size), 1 - bias);
    // A significand that rounds up to the next power of two carries into the exponent by itself.
    const auto significand =
        static_cast<unsigned>(std::nearbyint(std::ldexp(size, mantissa_bits - exponent)));
    const unsigned magnitude =
        (static_cast<unsigned>(exponent + bias - 1) << mantissa_bits) + significand;
    if (magnitude > largest) return (saturate ? largest : overflow) | sign_bit;
    return magnitude == 0 && lacks_negative_zero() ? 0 : magnitude | sign_bit;
  }
};

SignedFormat format_of(ElementType type) {
  switch (type) {
    case ElementType::F8E4M3FN:
      return {.mantissa_bits = 3, .bias = 7, .largest = 0x7e, .nan = 0x7f, .overflow = 0x7f};
    case ElementType::F8E4M3FNUZ:
      return {.mantissa_bits = 3, .bias = 8, .largest = 0x7f, .nan = 0x80, .overflow = 0x80};
    case ElementType::F8E5M2:
      return {.mantissa_bits = 2, .bias = 15, .largest = 0x7b, .nan = 0x7e, .overflow = 0x7c};
    case ElementType::F8E5M2FNUZ:
      return {.mantissa_bits = 2, .bias = 16, .largest = 0x7f, .nan = 0x80, .overflow = 0x80};
    case ElementType::F4E2M1:
      // ONNX's test data has NaN become negative zero.
      return {.mantissa_bits = 1,
              .bias = 1,
              .largest = 7,
              .nan = 8,
              .overflow = 7,
              .sign = 8,
              .has_nan = false};
    default:
      internal_fault("{} is no signed tiny float", type);
  }
}

/// f8e8m0 is an exponent alone: it has no sign and no zero.
constexpr int kPowerBias = 127;
constexpr unsigned kPowerNan = 0xff;

float decode_power(unsigned code) {
  return code == kPowerNan ? kNan : std::ldexp(1.0F, static_cast<int>(code) - kPowerBias);
}

unsigned encode_power(double value, TinyFloatRules rules) {
  const double size = std::abs(value);
  const double nearest_in_range = std::clamp(size, 0x1p-127, 0x1p127);
  if (std::isnan(value) || (size != nearest_in_range && !rules.saturate)) return kPowerNan;
  const int exponent = std::ilogb(nearest_in_range);
  const double significand = std::ldexp(nearest_in_range, -exponent);
  const bool up = (rules.round_mode == RoundMode::Up && significand > 1) ||
                  (rules.round_mode == RoundMode::Nearest && significand >= 1.5);
  return exponent + kPowerBias + (up ? 1 : 0);
}

}  // namespace

void decode_tiny_floats(const Tensor& source, Tensor& target) {
  std::array<float, 256> table{};
  for (unsigned code = 0; code < table.size(); ++code) {
    table[code] = source.type() == ElementType::F8E8M0 ? decode_power(code)
                                                       : format_of(source.type()).decode(code);
  }
  std::ranges::transform(source.bits<std::uint8_t>(), target.mutable_values<float>().begin(),
                         [&](std::uint8_t code) { return table[code]; });
}

void encode_tiny_floats(const Tensor& source, Tensor& target, TinyFloatRules rules) {
  const auto codes = target.mutable_bits<std::uint8_t>().begin();
  if (target.type() == ElementType::F8E8M0) {
    std::ranges::transform(source.values<double>(), codes,
                           [&](double value) { return encode_power(value, rules); });
    return;
  }
  const SignedFormat format = format_of(target.type());
  std::ranges::transform(source.values<double>(), codes,
                         [&](double value) { return format.encode(value, rules.saturate); });
}

void encode_tiny_integers(const Tensor& source, Tensor& target) {
  const unsigned count = 1U << bit_width(target.type());
  const bool is_signed = target.type() == ElementType::I4 || target.type() == ElementType::I2;
  const unsigned offset = is_signed ? count / 2 : 0;
  std::ranges::transform(source.bits<std::uint8_t>(), target.mutable_bits<std::uint8_t>().begin(),
                         [&](unsigned byte) { return ((byte + offset) % count) - offset; });
}

}  // namespace ingot
