#include "passes/rewrite/formula.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/unary.h"

namespace ingot {
namespace {

// The longest formulas have about half of each. The limits keep a pass linear.
constexpr int kMaxExpandedNodes = 24;
constexpr std::size_t kMaxTerms = 6;
constexpr std::size_t kMaxArguments = 16;

Terms times(const Terms& left, const Terms& right) {
  if (left.size() * right.size() > kMaxTerms) return {};
  Terms product;
  for (const Term& a : left) {
    for (const Term& b : right) {
      Term& term = product.emplace_back(a);
      term.coefficient *= b.coefficient;
      term.factors.insert(term.factors.end(), b.factors.begin(), b.factors.end());
      term.divisors.insert(term.divisors.end(), b.divisors.begin(), b.divisors.end());
    }
  }
  return product;
}

Terms plus(Terms left, const Terms& right) {
  if (left.empty() || right.empty() || left.size() + right.size() > kMaxTerms) return {};
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Terms negated(const Terms& terms) { return times(terms, {{.coefficient = -1}}); }

}  // namespace

bool Term::take(const Value* factor) {
  const auto found = std::ranges::find(factors, factor);
  if (found == factors.end()) return false;
  factors.erase(found);
  return true;
}

bool is_arithmetic(const Node& node) {
  if (!is_any_of<Add, Sub, Mul, Div, Neg, Reciprocal, Pow>(node)) return false;
  const ElementType type = node.output()->type.element;
  return type == ElementType::F32 || kHalfFloats.contains(type);
}

std::vector<Value*> formula_arguments(const Node& root, bool (*is_landmark)(const Node&)) {
  std::vector<Value*> values = {root.output()};
  bool has_landmark = false;
  for (std::size_t i = 0; i < std::min(values.size(), kMaxArguments); ++i) {
    const Node* node = values[i]->producer();
    if (node == nullptr) continue;
    if (is_landmark(*node)) {
      has_landmark = true;
    } else if (!is_arithmetic(*node)) {
      continue;
    }
    for (Value* input : node->inputs()) {
      if (input != nullptr && input->constant() == nullptr &&
          std::ranges::count(values, input) == 0) {
        values.push_back(input);
      }
    }
  }
  if (!has_landmark) return {};
  return {values.rbegin(), values.rend() - 1};
}

Node* Formula::producer(const Value* value) const {
  // In a body, a node whose operands do not fit has outputs of unknown rank.
  if (value == nullptr || value == x_ || (x_->type.shape && !value->type.shape)) return nullptr;
  return value->producer();
}

std::optional<double> Formula::number(const Value* value) const {
  const Tensor* tensor = value != nullptr ? value->constant() : nullptr;
  const std::int64_t rank = x_->type.shape ? std::ssize(*x_->type.shape) : 0;
  if (tensor == nullptr || tensor->size() != 1 || tensor->rank() > rank) return std::nullopt;
  return to_scalar<double>(*tensor);
}

std::optional<std::pair<Value*, double>> Formula::bounded_operand(const Node& node) const {
  if (node.inputs().size() != 2) return std::nullopt;
  for (const std::size_t slot : {0, 1}) {
    if (const auto bound = number(node.input(slot))) return {{node.input(1 - slot), *bound}};
  }
  return std::nullopt;
}

bool Formula::is_near(double found, double wanted, double f32_slack) const {
  // A few roundings in each type. For f32 that admits six decimal digits.
  constexpr double kF32 = 2.5e-6;
  constexpr double kF16 = 1e-3;
  constexpr double kBF16 = 8e-3;
  const ElementType type = x_->type.element;
  const double half = type == ElementType::F16 ? kF16 : kBF16;
  const double bound = kHalfFloats.contains(type) ? half : kF32 * f32_slack;
  return std::abs(found - wanted) <= bound * std::abs(wanted);
}

Terms Formula::inverse(Value* value, int& budget) {
  Formula inner = *this;
  const Terms terms = inner.expand(value, budget);
  if (terms.size() != 1) return {{.divisors = {value}}};
  *this = std::move(inner);
  return {{1 / terms[0].coefficient, terms[0].divisors, terms[0].factors}};
}

Terms Formula::expand(Value* value, int& budget) {
  if (const std::optional<double> known = number(value)) return {{.coefficient = *known}};
  Node* node = producer(value);
  const bool is_skipped = node != nullptr && through_reshapes_ && node->op().has(Trait::Reshapes);
  if (node == nullptr || !(is_skipped || is_arithmetic(*node))) return {{.factors = {value}}};
  const double exponent = node->op().is<Pow>() ? number(node->input(1)).value_or(0) : 1;
  if (exponent != -1 && exponent != 1 && exponent != 2 && exponent != 3) {
    return {{.factors = {value}}};
  }
  if (--budget < 0) return {};
  nodes_.insert(node);

  const Operator& op = node->op();
  if (op.is<Reciprocal>() || exponent == -1) return inverse(node->input(0), budget);
  Terms first = expand(node->input(0), budget);
  if (op.is<Neg>()) return negated(first);
  if (op.is<Add>()) return plus(first, expand(node->input(1), budget));
  if (op.is<Sub>()) return plus(first, negated(expand(node->input(1), budget)));
  if (op.is<Mul>()) return times(first, expand(node->input(1), budget));
  if (op.is<Div>()) return times(first, inverse(node->input(1), budget));
  if (exponent == 1) return first;
  return times(first, exponent == 2 ? first : times(first, first));
}

Terms Formula::terms(Value* value) {
  int budget = kMaxExpandedNodes;
  Terms terms = expand(value, budget);
  const auto is_usable = [](const Term& term) { return std::isfinite(term.coefficient); };
  return budget >= 0 && std::ranges::all_of(terms, is_usable) ? terms : Terms();
}

std::optional<std::array<double, 4>> Formula::cubic(Value* value) {
  std::array<double, 4> coefficients{};
  const Terms sum = terms(value);
  for (Term term : sum) {
    std::size_t power = 0;
    while (term.take(x_)) ++power;
    // Two terms of one power may be meant to round, as in (x + 1e7) - 1e7.
    if (!term.is_number() || term.coefficient == 0 || power >= coefficients.size() ||
        coefficients[power] != 0) {
      return std::nullopt;
    }
    coefficients[power] = term.coefficient;
  }
  return sum.empty() ? std::nullopt : std::optional(coefficients);
}

std::vector<Node*> Formula::nodes() const {
  std::vector<Node*> order;
  const std::function<void(Node*)> visit = [&](Node* node) {
    if (!nodes_.contains(node) || std::ranges::count(order, node) > 0) return;
    for (const Value* input : node->inputs()) {
      if (input != nullptr) visit(input->producer());
    }
    order.push_back(node);
  };
  visit(root_);
  std::ranges::reverse(order);
  return order;
}

bool Formula::is_self_contained() const {
  return std::ranges::all_of(nodes_, [&](const Node* node) {
    const auto is_inside = [&](const Use& use) { return nodes_.contains(use.node); };
    return node == root_ || (!node->output()->is_graph_output() &&
                             std::ranges::all_of(node->output()->uses(), is_inside));
  });
}

}  // namespace ingot
