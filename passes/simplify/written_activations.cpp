// Activations that are written out as `factor * gate + offset`, or as x times that.
#include <cmath>
#include <numbers>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/variadic.h"
#include "passes/rewrite/formula.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

constexpr double kGeluTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluTanhCubic = 0.044715 * kGeluTanhSlope;
// GELU hardly depends on its inner constants: with 0.7071, 0.7979 or 0.0447, as these admit, it
// moves by less than 1e-5.
constexpr double kGeluSlopeSlack = 10;
constexpr double kGeluCubicSlack = 150;

struct Gate {
  Value* value = nullptr;
  bool divides = false;  ///< The formula has 1 / value.
  bool times_x = false;
  double factor = 1;
  double offset = 0;
};

std::optional<Gate> read_gate(Formula& formula, const Node& root) {
  Terms terms = formula.terms(root.output());
  if (terms.empty() || terms.size() > 2) return std::nullopt;
  Gate gate{.times_x = terms[0].take(formula.x())};
  if (terms.size() == 2) {
    if (terms[1].take(formula.x()) != gate.times_x) return std::nullopt;
    if (terms[0].is_number()) std::swap(terms[0], terms[1]);
    if (!terms[1].is_number()) return std::nullopt;
    gate.offset = terms[1].coefficient;
  }
  const Term& term = terms[0];
  if (term.factors.size() + term.divisors.size() != 1) return std::nullopt;
  gate.divides = term.factors.empty();
  gate.value = gate.divides ? term.divisors[0] : term.factors[0];
  gate.factor = term.coefficient;
  return gate;
}

/// The `a` of a value that is a * x.
std::optional<double> slope(Formula& formula, Value* value) {
  const auto powers = formula.cubic(value);
  if (!powers || (*powers)[0] != 0 || (*powers)[2] != 0 || (*powers)[3] != 0) return std::nullopt;
  return (*powers)[1];
}

/// The `a` of a value that is 1 + exp(a * x).
std::optional<double> one_plus_exp(Formula& formula, Value* value) {
  Terms terms = formula.terms(value);
  if (terms.size() != 2) return std::nullopt;
  if (terms[0].is_number()) std::swap(terms[0], terms[1]);
  if (!terms[1].is_number() || terms[1].coefficient != 1 || terms[0].coefficient != 1 ||
      terms[0].factors.size() != 1 || !terms[0].divisors.empty()) {
    return std::nullopt;
  }
  const Node* exp = formula.enter<Exp>(terms[0].factors[0]);
  return exp != nullptr ? slope(formula, exp->input(0)) : std::nullopt;
}

std::optional<Operator> as_gelu(Formula& formula, const Gate& gate) {
  const Node* curve = formula.enter<Erf, Tanh>(gate.value);
  if (curve == nullptr || gate.divides || !gate.times_x || !formula.is_near(gate.factor, 0.5) ||
      gate.offset != gate.factor) {
    return std::nullopt;
  }
  const auto powers = formula.cubic(curve->input(0));
  const bool exact = curve->op().is<Erf>();
  if (!powers || (*powers)[0] != 0 || (*powers)[2] != 0 ||
      !formula.is_near((*powers)[1], exact ? 1 / std::numbers::sqrt2 : kGeluTanhSlope,
                       kGeluSlopeSlack) ||
      !formula.is_near((*powers)[3], exact ? 0 : kGeluTanhCubic, kGeluCubicSlack)) {
    return std::nullopt;
  }
  return Gelu{.approximate = exact ? GeluApproximation::None : GeluApproximation::Tanh};
}

std::optional<Operator> as_swish(Formula& formula, const Gate& gate) {
  if (gate.factor != 1 || gate.offset != 0) return std::nullopt;
  if (gate.divides) {
    const std::optional<double> rate = one_plus_exp(formula, gate.value);
    if (rate && gate.times_x) return Swish{.alpha = static_cast<float>(-*rate)};
    return rate == -1 ? std::optional<Operator>(Sigmoid{}) : std::nullopt;
  }
  const Node* sigmoid = formula.enter<Sigmoid>(gate.value);
  if (sigmoid == nullptr || !gate.times_x) return std::nullopt;
  const std::optional<double> alpha = slope(formula, sigmoid->input(0));
  return alpha ? std::optional<Operator>(Swish{.alpha = static_cast<float>(*alpha)}) : std::nullopt;
}

std::optional<Operator> as_mish(Formula& formula, const Gate& gate) {
  const Node* tanh = formula.enter<Tanh>(gate.value);
  if (tanh == nullptr || gate.divides || !gate.times_x || gate.factor != 1 || gate.offset != 0) {
    return std::nullopt;
  }
  const Node* inner = formula.enter<Softplus, Log>(tanh->input(0));
  if (inner == nullptr) return std::nullopt;
  const auto rate = inner->op().is<Log>() ? one_plus_exp : slope;
  return rate(formula, inner->input(0)) == 1 ? std::optional<Operator>(Mish{}) : std::nullopt;
}

struct Clamp {
  Value* value;
  double low = -INFINITY;
  double high = INFINITY;
};

/// Reads Clip, Relu, Min and Max for as long as each sets a bound that is not yet set.
Clamp read_clamp(Formula& formula, Value* value) {
  Clamp clamp{value};
  while (std::isinf(clamp.low) || std::isinf(clamp.high)) {
    const Node* node = formula.enter<Clip, Relu, Min, Max>(clamp.value);
    if (node == nullptr) break;
    Clamp inner{node->input(0)};
    if (node->op().is<Relu>()) {
      inner.low = 0;
    } else if (node->op().is<Clip>()) {
      if (node->input(1) != nullptr) inner.low = formula.number(node->input(1)).value_or(NAN);
      if (node->input(2) != nullptr) inner.high = formula.number(node->input(2)).value_or(NAN);
    } else if (const auto bounded = formula.bounded_operand(*node)) {
      inner.value = bounded->first;
      (node->op().is<Max>() ? inner.low : inner.high) = bounded->second;
    }
    const bool narrows = (std::isinf(clamp.low) && std::isfinite(inner.low)) ||
                         (std::isinf(clamp.high) && std::isfinite(inner.high));
    if (!narrows || !(inner.low < inner.high)) return {value};
    clamp = {inner.value, std::max(clamp.low, inner.low), std::min(clamp.high, inner.high)};
  }
  return clamp;
}

std::optional<Operator> as_hard_curve(Formula& formula, const Gate& gate) {
  if (gate.divides || gate.factor <= 0) return std::nullopt;
  HardSigmoid inner{.alpha = 1, .beta = 0};
  Clamp clamp{};
  if (const Node* node = formula.enter<HardSigmoid>(gate.value)) {
    inner = *node->op().as<HardSigmoid>();
    clamp = {node->input(0), 0, 1};
  } else {
    clamp = read_clamp(formula, gate.value);
  }
  if (!formula.is_near(-gate.factor * clamp.low, gate.offset) ||
      !formula.is_near((gate.factor * clamp.high) + gate.offset, 1)) {
    return std::nullopt;
  }
  const auto powers = formula.cubic(clamp.value);
  if (!powers || (*powers)[2] != 0 || (*powers)[3] != 0) return std::nullopt;
  const double alpha = gate.factor * inner.alpha * (*powers)[1];
  const double beta = (gate.factor * ((inner.alpha * (*powers)[0]) + inner.beta)) + gate.offset;
  if (!formula.is_near(beta, 0.5)) return std::nullopt;
  if (gate.times_x) {
    return formula.is_near(alpha, 1.0 / 6) ? std::optional<Operator>(HardSwish{}) : std::nullopt;
  }
  // Any slope will do here, so a nearer x may fit where this one's multiples have other readers.
  if (!formula.is_self_contained()) return std::nullopt;
  return HardSigmoid{.alpha = static_cast<float>(alpha), .beta = 0.5F};
}

bool is_gate(const Node& node) {
  return is_any_of<Erf, Tanh, Sigmoid, Exp, HardSigmoid, Clip, Relu, Min, Max>(node);
}

struct WrittenActivation {
  static Pattern pattern() {
    return node_where([](const Node& node) {
      return is_arithmetic(node) ||
             (is_any_of<Clip, Min, Max>(node) && node.output()->type.element == ElementType::F32);
    });
  }
  static Rewrite rewrite(const Match& match, Patch& patch) {
    for (Value* x : formula_arguments(match.root(), is_gate)) {
      Formula outer(match.root(), x);
      const std::optional<Gate> gate = read_gate(outer, match.root());
      if (!gate) continue;
      for (const auto recognize : {as_gelu, as_swish, as_mish, as_hard_curve}) {
        Formula formula = outer;
        if (const std::optional<Operator> op = recognize(formula, *gate)) {
          patch.cover(formula.nodes());
          return patch.add(*op, {x});
        }
      }
    }
    return decline();
  }
};

}  // namespace

Pass recognize_activations() {
  return rewrite_pass<WrittenActivation>(
      "activations",
      "Recognizes written-out GELU, SiLU, Sigmoid, HardSwish, HardSigmoid and Mish.");
}

}  // namespace ingot
