// Reads the arithmetic around a value `x` as a sum of products, so that a rule can match a formula
// however its sums and products are ordered and grouped.
#pragma once

#include "passes/rewrite/pattern.h"

namespace ingot {

/// coefficient * product(factors) / product(divisors). Nothing is ever cancelled.
struct Term {
  double coefficient = 1;
  std::vector<Value*> factors;
  std::vector<Value*> divisors;

  bool is_number() const { return factors.empty() && divisors.empty(); }

  /// Removes one occurrence of the factor, and says whether there was one.
  bool take(const Value* factor);
};

using Terms = std::vector<Term>;

/// Add, Sub, Mul, Div, Neg, Reciprocal or Pow, on f32 or a half type.
bool is_arithmetic(const Node& node);

/// The values near a node that may be the `x` of a formula that ends in it, farthest first. There
/// are none unless arithmetic leads from a node that passes `is_landmark` to this one.
std::vector<Value*> formula_arguments(const Node& root, bool (*is_landmark)(const Node&));

/// Remembers the nodes that it reads. Copy it to try an alternative.
class Formula {
 public:
  /// With `through_reshapes` it ignores reshaping, and the rule has to check all shapes itself.
  Formula(Node& root, Value* x, bool through_reshapes = false)
      : root_(&root), x_(x), through_reshapes_(through_reshapes) {}

  Value* x() const { return x_; }

  /// The value multiplied out, down to `x` and whatever is no arithmetic. Empty if it is too long.
  Terms terms(Value* value);

  /// The coefficients of x^0 to x^3, if the value is such a polynomial.
  std::optional<std::array<double, 4>> cubic(Value* value);

  /// The node behind a factor, if it is one of the operators T. It then belongs to the formula.
  template <class... T>
  Node* enter(const Value* factor) {
    Node* node = producer(factor);
    if (node == nullptr || !is_any_of<T...>(*node)) return nullptr;
    nodes_.insert(node);
    return node;
  }

  /// A constant with one element, unless broadcasting it could raise the rank of `x`.
  std::optional<double> number(const Value* value) const;

  /// The other operand of a Min or Max with a number, and that number.
  std::optional<std::pair<Value*, double>> bounded_operand(const Node& node) const;

  /// Whether `found` is `wanted` as nearly as the type of `x` can tell. `f32_slack` widens the
  /// relative bound for a constant that has little effect on the result.
  bool is_near(double found, double wanted, double f32_slack = 1) const;

  /// The nodes read so far, readers before their producers.
  std::vector<Node*> nodes() const;

  /// Whether only the formula itself reads its inner values.
  bool is_self_contained() const;

 private:
  Node* producer(const Value* value) const;
  Terms expand(Value* value, int& budget);
  Terms inverse(Value* value, int& budget);

  Node* root_;
  Value* x_;
  bool through_reshapes_;
  std::set<Node*> nodes_;
};

}  // namespace ingot
