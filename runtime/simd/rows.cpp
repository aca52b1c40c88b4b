#include "runtime/simd/rows.h"

#include <hwy/foreach_target.h>

// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/codes-inl.h"
#include "runtime/simd/gates-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

template <class Function>
HWY_INLINE void map(const float* in, float* out, std::size_t count, const Function& function) {
  for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
    store(function(load(kFloatLanes, in + at, n)), kFloatLanes, out + at, n);
  });
}

HWY_INLINE Floats hard_sigmoid(Floats x, float alpha, float beta) {
  return clamped(hn::MulAdd(x, splat(alpha), splat(beta)), 0, 1);
}

/// tanh(log(1 + e)) is n / (n + 2) with n = e * (e + 2), which is 1 long before e overflows.
HWY_INLINE Floats mish(Floats x) {
  constexpr float kSaturated = 20;
  const Floats e = exponential(at_most(x, splat(kSaturated)));
  const Floats n = hn::Mul(e, hn::Add(e, splat(2)));
  return hn::Mul(x, hn::Div(n, hn::Add(n, splat(2))));
}

}  // namespace

HWY_FLATTEN void activate(const Activation& activation, const float* in, float* out,
                          std::size_t count) {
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
      return apply([](Floats x) HWY_ATTR { return hn::Div(splat(1), inverse_sigmoid(x)); });
    case Kind::Tanh:
      return apply([](Floats x) HWY_ATTR { return hyperbolic_tangent(x); });
    case Kind::HardSigmoid:
      return apply([=](Floats x) HWY_ATTR { return hard_sigmoid(x, alpha, beta); });
    case Kind::HardSwish:
      return apply([=](Floats x) HWY_ATTR { return hn::Mul(x, hard_sigmoid(x, alpha, beta)); });
    case Kind::Swish:
      if (alpha == 1) return apply(silu_function());
      return apply([=](Floats x)
                       HWY_ATTR { return hn::Div(x, inverse_sigmoid(hn::Mul(x, splat(alpha)))); });
    case Kind::Gelu:
      return apply(gelu_function());
    case Kind::GeluTanh:
      return apply(gelu_tanh_function());
    case Kind::Mish:
      return apply([](Floats x) HWY_ATTR { return mish(x); });
    case Kind::Linear:
      return apply([=](Floats x) HWY_ATTR { return hn::MulAdd(x, splat(alpha), splat(beta)); });
  }
}

namespace {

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
