#include "ir/convert.h"

#include <bit>
#include <cmath>
#include <limits>

#include "ir/dispatch.h"
#include "ir/half_floats.h"
#include "ir/tiny_types.h"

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

template <class From, class To>
void convert_values(const From* __restrict in, To* __restrict out, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) out[i] = convert_value<To>(in[i]);
}

void convert_plain(const Tensor& source, Tensor& target) {
  dispatch_numbers<bool>(source.type(), [&]<class From>() {
    dispatch_numbers<bool>(target.type(), [&]<class To>() {
      convert_values(source.values<From>().data(), target.mutable_values<To>().data(),
                     source.size());
    });
  });
}

/// Where f32 cannot hold the value, takes the neighbour whose last bit is set. Rounding that to a
/// narrower float gives what rounding the value itself would.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const bool rounded_away = std::abs(nearest) > std::abs(value);
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - (rounded_away ? 1 : 0)) |
                              1U);
}

/// The f32 values from which half floats are encoded.
Tensor floats_for_narrowing(const Tensor& source) {
  if (byte_width(source.type()) < 4 || source.type() == ElementType::F32) {
    return convert(source, ElementType::F32);
  }
  const Tensor doubles = convert(source, ElementType::F64);
  Tensor floats = Tensor::uninitialized(ElementType::F32, source.shape());
  std::ranges::transform(doubles.values<double>(), floats.mutable_values<float>().begin(),
                         round_to_odd);
  return floats;
}

}  // namespace

void convert_into(const Tensor& source, Tensor& target) {
  require(source.size() == target.size(), "cannot convert {} to {}", source, target);
  const ElementType from = source.type();
  const ElementType to = target.type();
  if (from == to) {
    target.copy_from(source);
  } else if (kTinyIntegers.contains(from)) {
    convert_into(Tensor::wrap(ElementType::I8, source.shape(), source.data()), target);
  } else if ((kHalfFloats | kTinyFloats).contains(from) && to != ElementType::F32) {
    convert_into(convert(source, ElementType::F32), target);
  } else if (kHalfFloats.contains(from)) {
    decode_half_floats(source, target);
  } else if (kTinyFloats.contains(from)) {
    decode_tiny_floats(source, target);
  } else if (kHalfFloats.contains(to)) {
    encode_half_floats(floats_for_narrowing(source), target);
  } else if (kTinyFloats.contains(to)) {
    encode_tiny_floats(convert(source, ElementType::F64), target, {});
  } else if (kTinyIntegers.contains(to)) {
    encode_tiny_integers(convert(source, ElementType::I8), target);
  } else {
    convert_plain(source, target);
  }
}

Tensor convert(const Tensor& source, ElementType type) {
  if (source.type() == type) return source;
  Tensor target = Tensor::uninitialized(type, source.shape());
  convert_into(source, target);
  return target;
}

}  // namespace ingot
