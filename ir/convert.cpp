#include "ir/convert.h"

#include <bit>
#include <cmath>
#include <limits>

#include "ir/dispatch.h"

namespace ingot {
namespace {

/// Plain `static_cast`, except that NaN and floats out of an integer's range are defined.
template <class To, class From>
To convert_value(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    constexpr From kTwoTo63 = 0x1p63;
    if (std::is_same_v<To, std::uint64_t> && value >= kTwoTo63 && value < 2 * kTwoTo63) {
      return static_cast<To>(value);
    }
    const bool fits = value >= -kTwoTo63 && value < kTwoTo63;
    return fits ? static_cast<To>(static_cast<std::int64_t>(value))
                : std::numeric_limits<To>::min();
  } else {
    return static_cast<To>(value);
  }
}

std::uint16_t encode_bfloat16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16U) | 0x40U;
  return (bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U;
}

float decode_bfloat16(std::uint16_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16U);
}

void decode_half(const Tensor& source, Tensor& target) {
  const std::span<float> out = target.mutable_values<float>();
  if (source.type() == ElementType::BF16) {
    std::ranges::transform(source.bits<std::uint16_t>(), out.begin(), decode_bfloat16);
  } else {
    std::ranges::copy(source.bits<_Float16>(), out.begin());
  }
}

void encode_half(const Tensor& source, Tensor& target) {
  if (target.type() == ElementType::BF16) {
    const Tensor floats = convert(source, ElementType::F32);
    std::ranges::transform(floats.values<float>(), target.mutable_bits<std::uint16_t>().begin(),
                           encode_bfloat16);
    return;
  }
  const Tensor doubles = convert(source, ElementType::F64);
  std::ranges::transform(doubles.values<double>(), target.mutable_bits<_Float16>().begin(),
                         [](double value) { return static_cast<_Float16>(value); });
}

}  // namespace

void convert_into(const Tensor& source, Tensor& target) {
  require(source.size() == target.size(), "cannot convert {} to {}", source, target);
  if (source.type() == target.type()) {
    target.copy_from(source);
  } else if (kHalfFloats.contains(source.type())) {
    if (target.type() == ElementType::F32) {
      decode_half(source, target);
    } else {
      convert_into(convert(source, ElementType::F32), target);
    }
  } else if (kHalfFloats.contains(target.type())) {
    encode_half(source, target);
  } else {
    dispatch_numbers<bool>(source.type(), [&]<class From>() {
      dispatch_numbers<bool>(target.type(), [&]<class To>() {
        const std::span<const From> in = source.values<From>();
        const std::span<To> out = target.mutable_values<To>();
        for (std::size_t i = 0; i < in.size(); ++i) out[i] = convert_value<To>(in[i]);
      });
    });
  }
}

Tensor convert(const Tensor& source, ElementType type) {
  if (source.type() == type) return source;
  Tensor target = Tensor::uninitialized(type, source.shape());
  convert_into(source, target);
  return target;
}

}  // namespace ingot
