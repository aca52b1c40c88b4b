#include "runtime/simd/rows.h"

#include <hwy/foreach_target.h>

#include <numbers>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

template <class Function>
HWY_INLINE void map(const float* in, float* out, std::size_t count, const Function& function) {
  for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
    store(function(load(kFloatLanes, in + at, n)), kFloatLanes, out + at, n);
  });
}

HWY_INLINE Floats sigmoid(Floats x) {
  return hn::Div(splat(1), hn::Add(splat(1), exponential(hn::Neg(x))));
}

HWY_INLINE Floats hard_sigmoid(Floats x, float alpha, float beta) {
  return clamped(hn::MulAdd(x, splat(alpha), splat(beta)), 0, 1);
}

/// max(x, 0) - |x| Q(|x|), where Q is the normal distribution's tail. A minimax fit of log2 Q keeps
/// the error below 6e-7, and far out in the tail below a relative 1e-4.
HWY_INLINE Floats gelu(Floats x) {
  constexpr float kVanishes = 12;
  // Far out this is zero, but for -inf it is NaN, as in ONNX's formula.
  const Floats vanished = hn::Mul(hn::Min(x, splat(0)), splat(0));
  const Floats size = hn::IfThenElse(hn::Gt(hn::Abs(x), splat(kVanishes)), vanished, hn::Abs(x));
  // Two short chains finish sooner than one long one.
  const Floats square = hn::Mul(size, size);
  const Floats even = polynomial(square, -4.29067828e-10F, -4.16072543e-07F, 3.28279258e-05F,
                                 0.00816426292F, -0.458846587F, -1.0F);
  const Floats odd = polynomial(square, 2.19835072e-08F, 2.49395087e-06F, -0.000804596776F,
                                -0.0534362876F, -1.15114922F);
  return hn::NegMulAdd(size, power_of_two(hn::MulAdd(odd, size, even)), hn::Max(x, splat(0)));
}

HWY_INLINE Floats gelu_tanh(Floats x) {
  constexpr float kLinear = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  constexpr float kCubic = 0.044715F * kLinear;
  return hn::Mul(x, sigmoid(hn::Mul(x, hn::MulAdd(hn::Mul(x, x), splat(kCubic), splat(kLinear)))));
}

/// tanh(log(1 + e)) is n / (n + 2) with n = e * (e + 2), which is 1 long before e overflows.
HWY_INLINE Floats mish(Floats x) {
  constexpr float kSaturated = 20;
  const Floats e = exponential(at_most(x, splat(kSaturated)));
  const Floats n = hn::Mul(e, hn::Add(e, splat(2)));
  return hn::Mul(x, hn::Div(n, hn::Add(n, splat(2))));
}

void activate(const Activation& activation, const float* in, float* out, std::size_t count) {
  using Kind = Activation::Kind;
  const float alpha = activation.alpha;
  const float beta = activation.beta;
  const auto apply = [&](const auto& function) HWY_ATTR { map(in, out, count, function); };
  switch (activation.kind) {
    case Kind::Relu:
      return apply([](Floats x) HWY_ATTR { return at_least(x, splat(0)); });
    case Kind::Clip:
      return apply([=](Floats x) HWY_ATTR { return clamped(x, alpha, beta); });
    case Kind::LeakyRelu:
      return apply([=](Floats x) HWY_ATTR {
        return hn::IfThenElse(hn::Lt(x, splat(0)), hn::Mul(x, splat(alpha)), x);
      });
    case Kind::Elu:
      return apply([=](Floats x) HWY_ATTR {
        const Floats below = hn::Mul(hn::Expm1(kFloatLanes, at_most(x, splat(0))), splat(alpha));
        return hn::IfThenElse(hn::Lt(x, splat(0)), below, x);
      });
    case Kind::Sigmoid:
      return apply([](Floats x) HWY_ATTR { return sigmoid(x); });
    case Kind::Tanh:
      return apply([](Floats x) HWY_ATTR { return hyperbolic_tangent(x); });
    case Kind::HardSigmoid:
      return apply([=](Floats x) HWY_ATTR { return hard_sigmoid(x, alpha, beta); });
    case Kind::HardSwish:
      return apply([=](Floats x) HWY_ATTR { return hn::Mul(x, hard_sigmoid(x, alpha, beta)); });
    case Kind::Swish:
      return apply([=](Floats x)
                       HWY_ATTR { return hn::Mul(x, sigmoid(hn::Mul(x, splat(alpha)))); });
    case Kind::Gelu:
      return apply([](Floats x) HWY_ATTR { return gelu(x); });
    case Kind::GeluTanh:
      return apply([](Floats x) HWY_ATTR { return gelu_tanh(x); });
    case Kind::Mish:
      return apply([](Floats x) HWY_ATTR { return mish(x); });
    case Kind::Linear:
      return apply([=](Floats x) HWY_ATTR { return hn::MulAdd(x, splat(alpha), splat(beta)); });
  }
}

void quantize(float scale, int zero_point, const float* in, std::uint8_t* out, std::size_t count) {
  write_codes(out, count, zero_point, [=](std::size_t at, std::size_t n) HWY_ATTR {
    return hn::Div(load(kFloatLanes, in + at, n), splat(scale));
  });
}

bool are_finite(const float* values, std::size_t count) {
  auto all = hn::Not(hn::MaskFalse(kFloatLanes));
  for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
    all = hn::And(all, hn::IsFinite(load(kFloatLanes, values + at, n)));
  });
  return hn::AllTrue(kFloatLanes, all);
}

void dequantize(float scale, int zero_point, const std::uint8_t* in, float* out,
                std::size_t count) {
  for_each_vector(count, [=](std::size_t at, std::size_t n) HWY_ATTR {
    const auto stored = hn::PromoteTo(kIntegerLanes, load(kByteLanes, in + at, n));
    const auto steps = hn::Sub(stored, hn::Set(kIntegerLanes, zero_point));
    store(hn::Mul(hn::ConvertTo(kFloatLanes, steps), splat(scale)), kFloatLanes, out + at, n);
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(activate);
HWY_EXPORT(quantize);
HWY_EXPORT(dequantize);
HWY_EXPORT(are_finite);

bool is_finite_row(const float* values, std::size_t count) {
  return INGOT_DISPATCH(are_finite)(values, count);
}

void activate_row(const Activation& activation, const float* in, float* out, std::size_t count) {
  INGOT_DISPATCH(activate)(activation, in, out, count);
}

void quantize_row(const Quantization& quantization, const float* in, std::uint8_t* out,
                  std::size_t count) {
  INGOT_DISPATCH(quantize)(quantization.scale, quantization.zero_point, in, out, count);
}

void dequantize_row(const Quantization& quantization, const std::uint8_t* in, float* out,
                    std::size_t count) {
  INGOT_DISPATCH(dequantize)(quantization.scale, quantization.zero_point, in, out, count);
}

}  // namespace ingot
#endif
