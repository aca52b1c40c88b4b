#include <hwy/foreach_target.h>

#include <cmath>
#include <limits>

#include "runtime/kernels/elementwise/loops.h"
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using elementwise::Function;
using elementwise::LoopData;
using Mask = hn::Mask<Lanes>;

HWY_INLINE Floats logarithm(Floats x) {
  using Limits = std::numeric_limits<float>;
  const Floats outside =
      hn::IfThenElse(hn::Eq(x, splat(0)), splat(-Limits::infinity()), splat(Limits::quiet_NaN()));
  const Floats inside = hn::IfThenElse(hn::IsInf(x), x, hn::Log(kFloatLanes, x));
  return hn::IfThenElse(hn::Gt(x, splat(0)), inside, outside);
}

/// Minimax fits of erf(x) / x below 1, and of log(erfc(x)) from there to where erf rounds to 1.
HWY_INLINE Floats error_function(Floats x) {
  const Floats size = hn::Min(hn::Abs(x), splat(4));
  const Floats near =
      hn::Mul(x, polynomial(hn::Mul(x, x), 7.85368829e-05F, -0.000801014714F, 0.00518832309F,
                            -0.0268538091F, 0.112835854F, -0.37612626F, 1.12837911F));
  const Floats tail =
      exp_of_negative(polynomial(size, 0.000166742015F, -0.00276119681F, 0.0211158451F,
                                 -0.101645075F, -0.639776468F, -1.12613583F, -0.000569550204F));
  return hn::IfThenElse(hn::Ge(hn::Abs(x), splat(1)), hn::CopySign(hn::Sub(splat(1), tail), x),
                        near);
}

/// Highway's sine and cosine lose digits on large angles, so those go through the C library.
HWY_INLINE Floats mend_large_angles(Floats x, Floats result, float (*exact)(float)) {
  constexpr float kLargestAngle = 8192;
  if (hn::AllTrue(kFloatLanes, hn::Le(hn::Abs(x), splat(kLargestAngle)))) return result;
  std::array<float, hn::MaxLanes(kFloatLanes)> lanes{};
  hn::StoreU(x, kFloatLanes, lanes.data());
  for (float& lane : lanes) lane = exact(lane);
  return hn::IfThenElse(hn::Le(hn::Abs(x), splat(kLargestAngle)), result,
                        hn::LoadU(kFloatLanes, lanes.data()));
}

/// Unlike sqrt, pow gives +0 for -0 and +inf for -inf.
HWY_INLINE Floats power_half(Floats x) {
  return hn::Abs(hn::IfThenElse(hn::IsInf(x), x, hn::Sqrt(x)));
}

HWY_INLINE Floats square(Floats x) { return hn::Mul(x, x); }
HWY_INLINE Floats reciprocal(Floats x) { return hn::Div(splat(1), x); }

HWY_INLINE void put(Floats values, void* output, std::size_t at, std::size_t count) {
  store(values, kFloatLanes, static_cast<float*>(output) + at, count);
}

HWY_INLINE void put(Mask truths, void* output, std::size_t at, std::size_t count) {
  const auto ones =
      hn::IfThenElseZero(hn::RebindMask(kIntegerLanes, truths), hn::Set(kIntegerLanes, 1));
  store(hn::DemoteTo(kByteLanes, ones), kByteLanes, static_cast<std::uint8_t*>(output) + at, count);
}

/// An input within one run.
template <class T>
class Source {
 public:
  Source(const BroadcastLoop& loop, const LoopData& data, const BroadcastLoop::Run& run,
         std::size_t input)
      : first_(static_cast<const T*>(data.inputs[input]) + run.inputs[input]),
        value_(*first_),
        repeats_(loop.step(input) == 0) {}

  HWY_INLINE auto read(std::size_t at, std::size_t count) const {
    const hn::Rebind<T, Lanes> tag;
    return repeats_ ? hn::Set(tag, value_) : load(tag, first_ + at, count);
  }

 private:
  const T* first_;
  T value_;
  bool repeats_;
};

template <class Map>
HWY_FLATTEN void unary_loop(const BroadcastLoop& /*loop*/, const LoopData& data, std::int64_t first,
                            std::int64_t last) {
  const float* x = static_cast<const float*>(data.inputs[0]) + first;
  void* y = data.output;
  for_each_vector(last - first, [&](std::size_t at, std::size_t n) HWY_ATTR {
    put(Map{}(load(kFloatLanes, x + at, n)), y, first + at, n);
  });
}

template <class Combine>
HWY_FLATTEN void binary_loop(const BroadcastLoop& loop, const LoopData& data, std::int64_t first,
                             std::int64_t last) {
  void* y = data.output;
  loop.for_each_run(first, last, [&](const BroadcastLoop::Run& run) HWY_ATTR {
    const Source<float> a(loop, data, run, 0);
    const Source<float> b(loop, data, run, 1);
    for_each_vector(run.count, [&](std::size_t at, std::size_t n) HWY_ATTR {
      put(Combine{}(a.read(at, n), b.read(at, n)), y, run.output + at, n);
    });
  });
}

HWY_FLATTEN void where_loop(const BroadcastLoop& loop, const LoopData& data, std::int64_t first,
                            std::int64_t last) {
  void* y = data.output;
  loop.for_each_run(first, last, [&](const BroadcastLoop::Run& run) HWY_ATTR {
    const Source<std::uint8_t> condition(loop, data, run, 0);
    const Source<float> if_true(loop, data, run, 1);
    const Source<float> if_false(loop, data, run, 2);
    for_each_vector(run.count, [&](std::size_t at, std::size_t n) HWY_ATTR {
      const auto holds =
          hn::Gt(hn::PromoteTo(kIntegerLanes, condition.read(at, n)), hn::Zero(kIntegerLanes));
      put(hn::IfThenElse(hn::RebindMask(kFloatLanes, holds), if_true.read(at, n),
                         if_false.read(at, n)),
          y, run.output + at, n);
    });
  });
}

template <class Map>
elementwise::Loop unary(Map /*map*/) {
  return unary_loop<Map>;
}

template <class Combine>
elementwise::Loop binary(Combine /*combine*/) {
  return binary_loop<Combine>;
}

elementwise::Loop find_unary_loop(Function function) {
  switch (function) {
    case Function::Abs:
      return unary([](Floats x) HWY_ATTR { return hn::Abs(x); });
    case Function::Negate:
      return unary([](Floats x) HWY_ATTR { return hn::Neg(x); });
    case Function::Ceil:
      return unary([](Floats x) HWY_ATTR { return hn::Ceil(x); });
    case Function::Floor:
      return unary([](Floats x) HWY_ATTR { return hn::Floor(x); });
    case Function::Round:
      return unary([](Floats x) HWY_ATTR { return hn::Round(x); });
    case Function::Reciprocal:
      return unary([](Floats x) HWY_ATTR { return reciprocal(x); });
    case Function::Sqrt:
      return unary([](Floats x) HWY_ATTR { return hn::Sqrt(x); });
    case Function::Exp:
      return unary([](Floats x) HWY_ATTR { return exponential(x); });
    case Function::Log:
      return unary([](Floats x) HWY_ATTR { return logarithm(x); });
    case Function::Erf:
      return unary([](Floats x) HWY_ATTR { return error_function(x); });
    case Function::Sin:
      return unary([](Floats x)
                       HWY_ATTR { return mend_large_angles(x, hn::Sin(kFloatLanes, x), sinf); });
    case Function::Cos:
      return unary([](Floats x)
                       HWY_ATTR { return mend_large_angles(x, hn::Cos(kFloatLanes, x), cosf); });
    case Function::Softplus:
      return unary([](Floats x) HWY_ATTR { return softplus(x); });
    case Function::Softsign:
      return unary([](Floats x) HWY_ATTR { return softsign(x); });
    case Function::IsNan:
      return unary([](Floats x) HWY_ATTR { return hn::IsNaN(x); });
    case Function::IsInfinite:
      return unary([](Floats x) HWY_ATTR { return hn::IsInf(x); });
    case Function::Square:
      return unary([](Floats x) HWY_ATTR { return square(x); });
    case Function::Cube:
      return unary([](Floats x) HWY_ATTR { return hn::Mul(square(x), x); });
    case Function::FourthPower:
      return unary([](Floats x) HWY_ATTR { return square(square(x)); });
    case Function::PowerHalf:
      return unary([](Floats x) HWY_ATTR { return power_half(x); });
    case Function::PowerMinusHalf:
      return unary([](Floats x) HWY_ATTR { return reciprocal(power_half(x)); });
    case Function::PowerMinusTwo:
      return unary([](Floats x) HWY_ATTR { return square(reciprocal(x)); });
    default:
      return nullptr;
  }
}

elementwise::Loop find_elementwise_loop(Function function) {
  switch (function) {
    case Function::Add:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); });
    case Function::Subtract:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Sub(a, b); });
    case Function::Multiply:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Mul(a, b); });
    case Function::Divide:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Div(a, b); });
    case Function::Minimum:
      return binary([](Floats a, Floats b) HWY_ATTR { return smaller(a, b); });
    case Function::Maximum:
      return binary([](Floats a, Floats b) HWY_ATTR { return larger(a, b); });
    case Function::Equal:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Eq(a, b); });
    case Function::Less:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Lt(a, b); });
    case Function::LessOrEqual:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Le(a, b); });
    case Function::Greater:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Gt(a, b); });
    case Function::GreaterOrEqual:
      return binary([](Floats a, Floats b) HWY_ATTR { return hn::Ge(a, b); });
    case Function::PRelu:
      return binary([](Floats a, Floats b)
                        HWY_ATTR { return hn::IfThenElse(hn::Lt(a, splat(0)), hn::Mul(a, b), a); });
    case Function::Where:
      return where_loop;
    default:
      return find_unary_loop(function);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(find_elementwise_loop);

elementwise::Loop elementwise::find_vector_loop(Function function) {
  return INGOT_DISPATCH(find_elementwise_loop)(function);
}

}  // namespace ingot
#endif
