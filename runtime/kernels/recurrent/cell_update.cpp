#include "runtime/kernels/recurrent/cell_update.h"

#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

enum Function : std::size_t { kF, kG, kH };
enum GruGate : std::int64_t { kUpdate, kReset, kGruCandidate };
enum LstmGate : std::int64_t { kInput, kOutput, kForget, kLstmCandidate };

HWY_INLINE Floats bounded(Floats x, float bound) { return clamped(x, -bound, bound); }

HWY_INLINE Floats apply(const GateFunction& function, Floats x) {
  // Up to here, the exponential and its inverse are normal floats.
  constexpr float kLargestExponent = 80;
  const Floats one = splat(1);
  switch (function.kind) {
    case GateFunction::Kind::Sigmoid: {
      const Floats power =
          power_of_two(bounded(x, kLargestExponent), -std::numbers::log2e_v<float>);
      return hn::IfThenZeroElse(hn::Lt(x, splat(-kLargestExponent)),
                                hn::Div(one, hn::Add(one, power)));
    }
    case GateFunction::Kind::Tanh:
      return hyperbolic_tangent(x);
    case GateFunction::Kind::HardSigmoid:
      return clamped(hn::MulAdd(x, splat(function.alpha), splat(function.beta)), 0, 1);
    default:
      return at_least(x, splat(0));
  }
}

/// One vector of units within a step.
struct Units {
  const CellRules& rules;
  const CellStep& step;
  std::int64_t first;

  HWY_INLINE Floats load(const float* gates, std::int64_t gate = 0) const {
    return hn::LoadU(kFloatLanes, gates + (gate * rules.width) + first);
  }
  HWY_INLINE void store(Floats values, float* state) const {
    hn::StoreU(values, kFloatLanes, state + first);
  }
  HWY_INLINE Floats sum(std::int64_t gate) const {
    return hn::Add(load(step.from_input, gate), load(step.from_state, gate));
  }
  HWY_INLINE Floats activate(Function function, Floats x) const {
    return apply(rules.functions[function], bounded(x, rules.clip));
  }
  HWY_INLINE Floats peeping_gate(LstmGate gate, Floats cell) const {
    if (rules.peepholes == nullptr) return activate(kF, sum(gate));
    return activate(kF, hn::MulAdd(load(rules.peepholes, gate), cell, sum(gate)));
  }
};

void rnn(const CellRules& rules, const CellStep& step) {
  for (Units units{rules, step, 0}; units.first < rules.width; units.first += kLanes) {
    units.store(units.activate(kF, units.sum(0)), step.hidden);
  }
}

void gru_reset(const CellRules& rules, const CellStep& step) {
  for (Units units{rules, step, 0}; units.first < rules.width; units.first += kLanes) {
    units.store(hn::Mul(units.activate(kF, units.sum(kReset)), units.load(step.hidden)), step.cell);
  }
}

void gru(const CellRules& rules, const CellStep& step) {
  for (Units units{rules, step, 0}; units.first < rules.width; units.first += kLanes) {
    Floats recalled = units.load(step.from_state, kGruCandidate);
    if (rules.linear_before_reset) {
      recalled = hn::Mul(recalled, units.activate(kF, units.sum(kReset)));
    }
    const Floats update = units.activate(kF, units.sum(kUpdate));
    const Floats candidate =
        units.activate(kG, hn::Add(units.load(step.from_input, kGruCandidate), recalled));
    const Floats added = hn::Mul(hn::Sub(splat(1), update), candidate);
    units.store(hn::MulAdd(update, units.load(step.hidden), added), step.hidden);
  }
}

void lstm(const CellRules& rules, const CellStep& step) {
  for (Units units{rules, step, 0}; units.first < rules.width; units.first += kLanes) {
    const Floats previous = units.load(step.cell);
    const Floats input = units.peeping_gate(kInput, previous);
    const Floats forget =
        rules.input_forget ? hn::Sub(splat(1), input) : units.peeping_gate(kForget, previous);
    const Floats candidate = units.activate(kG, units.sum(kLstmCandidate));
    const Floats cell = hn::MulAdd(forget, previous, hn::Mul(input, candidate));
    units.store(cell, step.cell);
    units.store(hn::Mul(units.peeping_gate(kOutput, cell), apply(rules.functions[kH], cell)),
                step.hidden);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(rnn);
HWY_EXPORT(gru_reset);
HWY_EXPORT(gru);
HWY_EXPORT(lstm);

bool has_vector_form(const GateFunction& function) {
  using enum GateFunction::Kind;
  return function.kind == Sigmoid || function.kind == Tanh || function.kind == HardSigmoid ||
         function.kind == Relu;
}

void update_rnn(const CellRules& rules, const CellStep& step) { INGOT_DISPATCH(rnn)(rules, step); }

void update_gru(const CellRules& rules, const CellStep& step) { INGOT_DISPATCH(gru)(rules, step); }

void update_lstm(const CellRules& rules, const CellStep& step) {
  INGOT_DISPATCH(lstm)(rules, step);
}

void reset_gru_state(const CellRules& rules, const CellStep& step) {
  INGOT_DISPATCH(gru_reset)(rules, step);
}

}  // namespace ingot
#endif
