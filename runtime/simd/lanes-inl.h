// What vector kernels on f32 share. Include it after hwy/foreach_target.h: it is compiled once for
// each instruction set, hence the unusual guard.
#if defined(INGOT_VECTOR_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_VECTOR_LANES_INL_H
#undef INGOT_VECTOR_LANES_INL_H
#else
#define INGOT_VECTOR_LANES_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cstdint>
#include <numbers>

#include "ir/nan_code.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Lanes = hn::ScalableTag<float>;
using Floats = hn::Vec<Lanes>;
inline constexpr Lanes kFloatLanes;
inline constexpr std::int64_t kLanes = hn::MaxLanes(kFloatLanes);
inline constexpr hn::Rebind<std::int32_t, Lanes> kIntegerLanes;
inline constexpr hn::Rebind<std::uint8_t, Lanes> kByteLanes;

/// Adding this rounds to a whole number, and leaves that number in the low bits.
inline constexpr float kRounder = 0x1.8p23F;

HWY_INLINE Floats splat(float value) { return hn::Set(kFloatLanes, value); }

/// Reads `count` elements; the other lanes are zero.
template <class Tag, class T>
HWY_INLINE auto load(Tag tag, const T* from, std::size_t count) {
  return count == hn::Lanes(tag) ? hn::LoadU(tag, from) : hn::LoadN(tag, from, count);
}

template <class Vector, class Tag, class T>
HWY_INLINE void store(Vector vector, Tag tag, T* to, std::size_t count) {
  if (count == hn::Lanes(tag)) {
    hn::StoreU(vector, tag, to);
  } else {
    hn::StoreN(vector, tag, to, count);
  }
}

/// As `load`. Bytes become the numbers from 0 to 255.
HWY_INLINE Floats read_as_floats(const float* from, std::size_t count) {
  return load(kFloatLanes, from, count);
}
HWY_INLINE Floats read_as_floats(const std::uint8_t* from, std::size_t count) {
  return hn::ConvertTo(kFloatLanes, hn::PromoteTo(kIntegerLanes, load(kByteLanes, from, count)));
}

/// Calls `work(start, count)` for each full vector, and then for the rest.
template <class Work>
HWY_INLINE void for_each_vector(std::size_t count, const Work& work) {
  const std::size_t lanes = hn::Lanes(kFloatLanes);
  std::size_t start = 0;
  for (; start + lanes <= count; start += lanes) work(start, lanes);
  if (start < count) work(start, count - start);
}

/// These give NaN if either argument is NaN.
HWY_INLINE Floats larger(Floats a, Floats b) {
  return hn::Or(hn::Max(a, b), hn::VecFromMask(kFloatLanes, hn::IsEitherNaN(a, b)));
}
HWY_INLINE Floats smaller(Floats a, Floats b) {
  return hn::Or(hn::Min(a, b), hn::VecFromMask(kFloatLanes, hn::IsEitherNaN(a, b)));
}

/// These pass a NaN in `x` on, since x86's instructions then give their second operand.
HWY_INLINE Floats at_least(Floats x, Floats low) { return hn::Max(low, x); }
HWY_INLINE Floats at_most(Floats x, Floats high) { return hn::Min(high, x); }
HWY_INLINE Floats clamped(Floats x, float low, float high) {
  return at_most(at_least(x, splat(low)), splat(high));
}

/// Sees values on their way to integer codes.
class NanWatch {
 public:
  // A default member initializer would not be compiled for this instruction set.
  HWY_INLINE NanWatch() : found_(hn::MaskFalse(kFloatLanes)) {}

  HWY_INLINE void see(Floats a, Floats b) { found_ = hn::Or(found_, hn::IsEitherNaN(a, b)); }

  /// Only the first `count` lanes count.
  HWY_INLINE void see(Floats x, std::size_t count) {
    const auto is_nan = hn::IsNaN(x);
    const bool is_whole = count == hn::Lanes(kFloatLanes);
    found_ = hn::Or(found_, is_whole ? is_nan : hn::And(is_nan, hn::FirstN(kFloatLanes, count)));
  }

  HWY_INLINE void refuse_any() const {
    if (HWY_UNLIKELY(!hn::AllFalse(kFloatLanes, found_))) refuse_to_quantize_nan();
  }

 private:
  hn::Mask<Lanes> found_;
};

/// The coefficients start with the highest power.
template <class... Lower>
HWY_INLINE Floats polynomial(Floats x, float highest, Lower... lower) {
  Floats sum = splat(highest);
  ((sum = hn::MulAdd(sum, x, splat(lower))), ...);
  return sum;
}

/// Highway's Exp gives 0 for NaN, and needs its argument bounded above.
HWY_INLINE Floats exponential(Floats x) {
  constexpr float kOverflows = 100;
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(kFloatLanes, hn::Min(x, splat(kOverflows))));
}

HWY_INLINE Floats hyperbolic_tangent(Floats x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloatLanes, x));
}

/// exp(x) for x <= 0, to a relative 2e-7. It carries NaN, and gives 0 in place of subnormals.
HWY_INLINE Floats exp_of_negative(Floats x) {
  constexpr float kUnderflows = -87.3F;
  // Adding this rounds to an integer n, and leaves the exponent field of 2^n in the low bits.
  constexpr float kBiasedRounder = kRounder + 127;
  // The first part of ln 2 is so short that its product with n is exact.
  constexpr float kLn2High = 0x1.62e4p-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

  const auto vanishes = hn::Lt(x, splat(kUnderflows));
  x = hn::IfThenZeroElse(vanishes, x);
  const Floats rounded = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), splat(kBiasedRounder));
  const Floats n = hn::Sub(rounded, splat(kBiasedRounder));
  const Floats rest = hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x));
  // A minimax fit for |rest| <= ln 2 / 2.
  const Floats fraction = polynomial(rest, 0.00829023682F, 0.0418981239F, 0.166676387F,
                                     0.499991477F, 0.999999702F, 1.0F);
  const Floats power =
      hn::BitCast(kFloatLanes, hn::ShiftLeft<23>(hn::BitCast(kIntegerLanes, rounded)));
  return hn::Mul(fraction, hn::IfThenZeroElse(vanishes, power));
}

HWY_INLINE Floats softplus(Floats x) {
  const Floats excess = hn::Log1p(kFloatLanes, exp_of_negative(hn::Neg(hn::Abs(x))));
  return hn::Add(larger(x, splat(0)), excess);
}

HWY_INLINE Floats softsign(Floats x) { return hn::Div(x, hn::Add(splat(1), hn::Abs(x))); }

/// 2^(x * factor), to a relative 2e-7, for a power in f32's normal range. It carries NaN.
HWY_INLINE Floats power_of_two(Floats x, float factor = 1) {
  constexpr float kBiasedRounder = kRounder + 127;
  const Floats rounded = hn::MulAdd(x, splat(factor), splat(kBiasedRounder));
  const Floats rest = hn::MulSub(x, splat(factor), hn::Sub(rounded, splat(kBiasedRounder)));
  // A minimax fit for |rest| <= 1/2.
  const Floats fraction = polynomial(rest, 0.00132647387F, 0.00967151667F, 0.0555073375F,
                                     0.24022242F, 0.693146978F, 1.0F);
  return hn::Mul(fraction,
                 hn::BitCast(kFloatLanes, hn::ShiftLeft<23>(hn::BitCast(kIntegerLanes, rounded))));
}

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
