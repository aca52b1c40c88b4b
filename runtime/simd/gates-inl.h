// The activations x * gate(x), whose gate rises from 0 to 1 and is symmetric about (0, 1/2).
// Include it as lanes-inl.h is included.
#if defined(INGOT_VECTOR_GATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_VECTOR_GATES_INL_H
#undef INGOT_VECTOR_GATES_INL_H
#else
#define INGOT_VECTOR_GATES_INL_H
#endif

#include "runtime/simd/gate_table.h"
#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {

/// 1 + exp(-x), which is infinite where the sigmoid would be subnormal.
HWY_INLINE Floats inverse_sigmoid(Floats x) {
  constexpr float kOverflows = -88.5F;
  constexpr float kVanishes = 80;
  return hn::Add(splat(1),
                 power_of_two(clamped(x, kOverflows, kVanishes), -std::numbers::log2e_v<float>));
}

#if HWY_TARGET <= HWY_AVX3

/// Two registers hold a coefficient of all pieces, so looking one up is a single instruction.
template <int Degree>
class TabledGate {
 public:
  HWY_INLINE explicit TabledGate(const GateTable& table)
      : reach_(splat(table.reach)), density_(splat((GateTable::kPieces - 1) / table.reach)) {
    for (int power = 0; power <= Degree; ++power) {
      low_[power] = hn::LoadU(kFloatLanes, table.coefficients[power].data());
      high_[power] = hn::LoadU(kFloatLanes, table.coefficients[power].data() + kLanes);
    }
  }

  HWY_INLINE Floats operator()(Floats x) const {
    const Floats size = hn::Min(hn::Abs(x), reach_);
    // The lookup reads only the low bits, where rounding leaves the piece's number.
    const hn::Indices512<float> piece{
        hn::BitCast(kIntegerLanes, hn::MulAdd(size, density_, splat(kRounder))).raw};
    Floats tail = hn::TwoTablesLookupLanes(low_[Degree], high_[Degree], piece);
    HWY_UNROLL(8)
    for (int power = Degree - 1; power >= 0; --power)
      tail = hn::MulAdd(tail, size, hn::TwoTablesLookupLanes(low_[power], high_[power], piece));
    return hn::Mul(x, hn::MaskedSubOr(tail, hn::Gt(x, splat(0)), splat(1), tail));
  }

 private:
  Floats reach_, density_;
  Floats low_[Degree + 1];
  Floats high_[Degree + 1];
};

HWY_INLINE auto silu_function() { return TabledGate<kSiluDegree>(silu_table()); }
HWY_INLINE auto gelu_function() { return TabledGate<kGeluDegree>(gelu_table()); }
HWY_INLINE auto gelu_tanh_function() { return TabledGate<kGeluDegree>(gelu_tanh_table()); }

#else

HWY_INLINE auto silu_function() {
  return [](Floats x) HWY_ATTR { return hn::Div(x, inverse_sigmoid(x)); };
}

/// max(x, 0) - |x| Q(|x|), where Q is the normal distribution's tail. A minimax fit of log2 Q keeps
/// the error below 6e-7, and far out in the tail below a relative 1e-4.
HWY_INLINE auto gelu_function() {
  return [](Floats x) HWY_ATTR {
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
  };
}

HWY_INLINE auto gelu_tanh_function() {
  return [](Floats x) HWY_ATTR {
    const Floats slope = hn::MulAdd(hn::Mul(x, x), splat(kGeluCubic), splat(kGeluLinear));
    return hn::Div(x, inverse_sigmoid(hn::Mul(x, slope)));
  };
}

#endif

/// As `activate_row`, for a caller that is compiled for the same instruction set.
void activate(const Activation& activation, const float* in, float* out, std::size_t count);

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
