// LayerNorm and RMSNorm, written out. The first node that completes one is replaced, and
// normalization_scales.cpp takes in the scale and bias that follow.
#include <cmath>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "passes/simplify/normalization_scales.h"
#include "passes/simplify/passes.h"
#include "passes/simplify/statistics.h"

namespace ingot {
namespace {

bool has_one_factor(const Term& term) { return term.factors.size() == 1 && term.divisors.empty(); }

/// Whether the value is x - mean(x).
bool is_centered(Statistics& formula, Value* value) {
  Terms terms = formula.terms(value);
  if (terms.size() != 2) return false;
  if (!terms[0].take(formula.x())) {
    std::swap(terms[0], terms[1]);
    if (!terms[0].take(formula.x())) return false;
  }
  return terms[0].is_number() && terms[0].coefficient == 1 && has_one_factor(terms[1]) &&
         formula.averaged(-terms[1].coefficient, terms[1].factors[0]) == formula.x();
}

/// Whether the term is the mean of the squares of x, or with `centered` of x - mean(x).
bool is_mean_square(Statistics& formula, const Term& term, bool centered) {
  if (!has_one_factor(term)) return false;
  const Node* square = formula.enter<Mul, Pow>(formula.averaged(term.coefficient, term.factors[0]));
  if (square == nullptr) return false;
  const auto is_base = [&](Value* value) {
    return centered ? is_centered(formula, value) : value == formula.x();
  };
  return is_base(square->input(0)) &&
         (square->op().is<Pow>() ? formula.number(square->input(1)) == 2
                                 : is_base(square->input(1)));
}

/// Reads mean((x - mean(x))^2), and mean(x^2) - mean(x)^2, which may be kept from going negative.
bool is_variance(Statistics& formula, Terms terms) {
  if (terms.size() == 1 && has_one_factor(terms[0]) && terms[0].coefficient == 1) {
    if (const Node* floor = formula.enter<Max>(terms[0].factors[0])) {
      const auto bounded = formula.bounded_operand(*floor);
      if (!bounded || bounded->second != 0) return false;
      terms = formula.terms(bounded->first);
    } else if (const Node* relu = formula.enter<Relu>(terms[0].factors[0])) {
      terms = formula.terms(relu->input(0));
    }
  }
  if (terms.size() == 1) return is_mean_square(formula, terms[0], true);
  if (terms.size() != 2) return false;
  if (terms[0].coefficient < 0) std::swap(terms[0], terms[1]);
  const Term& square = terms[1];
  return is_mean_square(formula, terms[0], false) && square.divisors.empty() &&
         square.factors.size() == 2 && square.factors[0] == square.factors[1] &&
         formula.averaged(std::sqrt(-square.coefficient), square.factors[0]) == formula.x();
}

/// The `v` of a term that is divided by sqrt(v), which is taken out of it. Null if there is none.
Value* take_root(Statistics& formula, Term& term) {
  for (const bool divides : {true, false}) {
    std::vector<Value*>& values = divides ? term.divisors : term.factors;
    for (const Value* value : values) {
      const Node* node = formula.enter<Sqrt, Pow>(value);
      if (node == nullptr) continue;
      const double exponent =
          node->op().is<Pow>() ? formula.number(node->input(1)).value_or(0) : 0.5;
      if (exponent != (divides ? 0.5 : -0.5)) return nullptr;
      values.erase(std::ranges::find(values, value));
      return node->input(0);
    }
  }
  return nullptr;
}

/// Takes a constant out of the term's factors, if there is one.
Value* take_constant(Term& term) {
  const auto found = std::ranges::find_if(term.factors, &Value::constant);
  if (found == term.factors.end()) return nullptr;
  Value* constant = *found;
  term.factors.erase(found);
  return constant;
}

/// (x - mean(x)) / sqrt(spread + epsilon) * factor * scale + bias.
struct Normalization {
  bool centered = false;
  double epsilon = 0;
  double factor = 1;
  Value* scale = nullptr;
  std::optional<Term> bias;
};

std::optional<Normalization> read_normalization(Statistics& formula, Value* value) {
  Terms terms = formula.terms(value);
  const auto main = std::ranges::find_if(terms, [&](Term& term) { return term.take(formula.x()); });
  if (main == terms.end()) return std::nullopt;
  Value* const radicand = take_root(formula, *main);
  Normalization found{.factor = main->coefficient, .scale = take_constant(*main)};
  if (radicand == nullptr || !main->is_number() || found.factor == 0) return std::nullopt;
  terms.erase(main);

  for (Term& term : terms) {
    Term rest = term;
    const Value* constant = take_constant(rest);
    if (rest.is_number() && !found.bias) {
      found.bias = term;
    } else if (!found.centered && constant == found.scale && take_root(formula, rest) == radicand &&
               has_one_factor(rest) &&
               formula.averaged(-rest.coefficient / found.factor, rest.factors[0]) == formula.x()) {
      found.centered = true;
    } else {
      return std::nullopt;
    }
  }

  Terms spread = formula.terms(radicand);
  if (const auto number = std::ranges::find_if(spread, &Term::is_number); number != spread.end()) {
    found.epsilon = number->coefficient;
    spread.erase(number);
  }
  const bool fits = found.centered ? is_variance(formula, spread)
                                   : !found.bias && spread.size() == 1 &&
                                         is_mean_square(formula, spread[0], false);
  return fits && found.epsilon >= 0 && formula.is_aligned() ? std::optional(found) : std::nullopt;
}

Rewrite add_normalization(const Normalization& found, const Statistics& formula, Patch& patch) {
  Value* const x = formula.x();
  const Dims& shape = *x->type.shape;
  const std::int64_t axis = formula.axes().front();
  if (axis + std::ssize(formula.axes()) != std::ssize(shape)) {
    return decline("it normalizes over axes that are not the last ones");
  }
  const auto epsilon = static_cast<float>(found.epsilon);
  std::optional<ScaleLayout> layout = ScaleLayout::trailing(shape, axis);
  // A scale along axes of unknown size cannot be written down, but one for each channel can.
  const bool per_channel = !layout && found.centered && axis == 2;
  if (per_channel) layout = ScaleLayout::channels(shape);
  if (!layout) return decline("the size of the normalized axes is not fixed");

  const auto scale = layout->values(found.scale, found.factor);
  const auto bias =
      layout->values(found.bias && !found.bias->is_number() ? found.bias->factors[0] : nullptr,
                     found.bias ? found.bias->coefficient : 0);
  if (!scale || !bias) return decline("its scale or bias varies along other axes");
  patch.cover(formula.nodes());
  std::vector<Value*> inputs = {x, patch.constant(layout->tensor(*scale, x->type.element))};
  if (found.bias || per_channel) {
    inputs.push_back(patch.constant(layout->tensor(*bias, x->type.element)));
  }
  if (per_channel) return patch.add(InstanceNormalization{epsilon}, inputs);
  const std::int64_t from_end = axis - std::ssize(shape);
  return found.centered ? patch.add(LayerNormalization{from_end, epsilon}, inputs)
                        : patch.add(RMSNormalization{from_end, epsilon}, inputs);
}

struct WrittenNormalization {
  static Pattern pattern() { return node_where(is_arithmetic); }
  static Rewrite rewrite(const Match& match, Patch& patch) {
    // Farthest first, for a LayerNorm of x is also an RMSNorm of x - mean(x).
    for (Value* x : formula_arguments(match.root(), is_any_of<Sqrt, Pow>)) {
      if (!x->type.shape) continue;
      Statistics formula(match.root(), x);
      if (const auto found = read_normalization(formula, match.root().output())) {
        return add_normalization(*found, formula, patch);
      }
    }
    return decline();
  }
};

}  // namespace

Pass recognize_normalizations() {
  return rewrite_pass<WrittenNormalization>("normalizations",
                                            "Recognizes written-out LayerNorm and RMSNorm.");
}

}  // namespace ingot
