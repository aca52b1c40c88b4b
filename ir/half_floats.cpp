#include "ir/half_floats.h"

#include <bit>

namespace ingot {
namespace {

using Bits = std::uint32_t;

constexpr Bits kSignBit = 0x80000000U;
constexpr Bits kInfinity = 0x7f800000U;
/// The mantissa bits that f32 has and f16 lacks.
constexpr Bits kExtraBits = 13;
/// The difference between the exponent biases of f32 and f16, in f32's exponent field.
constexpr Bits kRebias = (127U - 15U) << 23U;
constexpr Bits kHalfInfinity = 0x7c00U;
constexpr Bits kHalfQuietNan = 0x7e00U;
constexpr Bits kHalfSmallestNormal = 0x400U;
/// The last place of this f32 is worth 2^-24, as is that of a subnormal f16.
constexpr float kSubnormalAnchor = 0.5F;

Bits bits_of(float value) { return std::bit_cast<Bits>(value); }

/// `a < b ? below : otherwise` for operands under 2^31. GCC turns the plain form into a branch
/// when one side needs float arithmetic, and then leaves the loop scalar.
Bits if_less(Bits a, Bits b, Bits below, Bits otherwise) {
  const Bits mask = 0U - ((a - b) >> 31U);
  return (below & mask) | (otherwise & ~mask);
}

float decode_f16(std::uint16_t half) {
  const Bits magnitude = half & 0x7fffU;
  const Bits normal = (magnitude << kExtraBits) + kRebias;
  const Bits subnormal =
      bits_of(std::bit_cast<float>(bits_of(kSubnormalAnchor) + magnitude) - kSubnormalAnchor);
  const Bits finite = if_less(magnitude, kHalfSmallestNormal, subnormal, normal);
  const Bits sign = (Bits{half} << 16U) & kSignBit;
  return std::bit_cast<float>(sign | if_less(magnitude, kHalfInfinity, finite, normal | kInfinity));
}

/// Drops the lowest bits, rounding to nearest even.
Bits shift_rounding(Bits bits, Bits count) {
  return (bits + ((1U << (count - 1)) - 1) + ((bits >> count) & 1U)) >> count;
}

std::uint16_t encode_f16(float value) {
  const Bits magnitude = bits_of(value) & ~kSignBit;
  const Bits normal = shift_rounding(magnitude - kRebias, kExtraBits);
  const Bits subnormal =
      bits_of(std::bit_cast<float>(magnitude) + kSubnormalAnchor) - bits_of(kSubnormalAnchor);
  const Bits finite = if_less(magnitude, bits_of(0x1p-14F), subnormal, normal);
  const Bits beyond = if_less(kInfinity, magnitude, kHalfQuietNan, kHalfInfinity);
  const Bits sign = (bits_of(value) & kSignBit) >> 16U;
  return sign | if_less(magnitude, bits_of(0x1p16F), finite, beyond);
}

float decode_bf16(std::uint16_t half) { return std::bit_cast<float>(Bits{half} << 16U); }

std::uint16_t encode_bf16(float value) {
  constexpr Bits kQuiet = 0x40U;
  const Bits bits = bits_of(value);
  return if_less(kInfinity, bits & ~kSignBit, (bits >> 16U) | kQuiet, shift_rounding(bits, 16));
}

template <auto Codec, class From, class To>
void transform(const From* __restrict from, To* __restrict to, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) to[i] = Codec(from[i]);
}

}  // namespace

void decode_half_floats(const Tensor& source, Tensor& target) {
  const auto decode = source.type() == ElementType::F16
                          ? &transform<decode_f16, std::uint16_t, float>
                          : &transform<decode_bf16, std::uint16_t, float>;
  decode(source.bits<std::uint16_t>().data(), target.mutable_values<float>().data(), source.size());
}

void encode_half_floats(const Tensor& source, Tensor& target) {
  const auto encode = target.type() == ElementType::F16
                          ? &transform<encode_f16, float, std::uint16_t>
                          : &transform<encode_bf16, float, std::uint16_t>;
  encode(source.values<float>().data(), target.mutable_bits<std::uint16_t>().data(), source.size());
}

}  // namespace ingot
