#include <cmath>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/shape/reshape.h"
#include "passes/simplify/passes.h"
#include "passes/simplify/statistics.h"

namespace ingot {
namespace {

/// The Exp of a value that is exp(...) / sum(exp(...)).
const Node* normalized_exp(Statistics& formula, Value* value) {
  const Terms terms = formula.terms(value);
  if (terms.size() != 1 || terms[0].coefficient != 1 || terms[0].factors.size() != 1 ||
      terms[0].divisors.size() != 1 ||
      formula.summed(terms[0].divisors[0]) != terms[0].factors[0]) {
    return nullptr;
  }
  return formula.enter<Exp>(terms[0].factors[0]);
}

/// Whether the value is x - max(x).
bool is_shifted(Statistics& formula, Value* value) {
  Terms terms = formula.terms(value);
  if (terms.size() != 2) return false;
  if (terms[0].coefficient < 0) std::swap(terms[0], terms[1]);
  if (!terms[0].take(formula.x()) || !terms[0].is_number() || terms[0].coefficient != 1 ||
      terms[1].coefficient != -1 || terms[1].factors.size() != 1 || !terms[1].divisors.empty()) {
    return false;
  }
  const Value* maximum = terms[1].factors[0];
  // JAX writes out the value that the maximum starts from.
  if (const Node* start = formula.enter<Max, Clip>(maximum)) {
    const auto bounded = formula.bounded_operand(*start);
    if (!bounded || bounded->second != -INFINITY) return false;
    maximum = formula.sole_factor(bounded->first);
  }
  return formula.maximized(maximum) == formula.x();
}

struct WrittenSoftmax {
  static Pattern pattern() { return node_where(is_arithmetic); }
  static Rewrite rewrite(const Match& match, Patch& patch) {
    std::string reason;
    for (Value* x : formula_arguments(match.root(), is_any_of<Exp>)) {
      if (!x->type.shape) continue;
      Statistics formula(match.root(), x);
      const Node* exp = normalized_exp(formula, match.root().output());
      if (exp == nullptr || formula.axes().size() != 1) continue;
      if (!is_shifted(formula, exp->input(0))) {
        reason = "it does not subtract the maximum, so it overflows where Softmax does not";
      } else if (formula.is_aligned()) {
        patch.cover(formula.nodes());
        return patch.add(Softmax{formula.axes()[0]}, {x});
      }
    }
    return decline(reason);
  }
};

/// ONNX's version converter wraps each Softmax from before opset 13 like this, which would hide
/// attention.
struct FlattenedSoftmax {
  Capture x, rows, result;
  Pattern pattern() const {
    return op_starting<Reshape>(op<Softmax>(op<Flatten>(x).as(rows)).as(result));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<Dims>& shape = match[x]->type.shape;
    if (!shape || shape->empty() || shape != match.root().output()->type.shape) return decline();
    const std::int64_t axis = match.op<Flatten>(rows).axis;
    if ((axis != -1 && axis != std::ssize(*shape) - 1) ||
        normalize_axis(match.op<Softmax>(result).axis, 2) != 1) {
      return decline();
    }
    return patch.add(Softmax{}, {match[x]});
  }
};

}  // namespace

Pass recognize_softmax() {
  return rewrite_pass<WrittenSoftmax, FlattenedSoftmax>(
      "softmax", "Recognizes a written-out or flattened Softmax.");
}

}  // namespace ingot
