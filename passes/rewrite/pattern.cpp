#include "passes/rewrite/pattern.h"

#include <cmath>

#include "ir/convert.h"

namespace ingot {

using Next = std::function<bool()>;

Value* Match::operator[](const Capture& capture) const {
  const auto found =
      std::ranges::find(captures_, &capture, &std::pair<const Capture*, Value*>::first);
  return found == captures_.end() ? nullptr : found->second;
}

Pattern::Pattern(const Capture& capture)
    : Pattern(value([](const Value& /*value*/) { return true; }).as(capture)) {}

Pattern::Pattern(double number)
    : Pattern(value([number](const Value& candidate) {
        constexpr double kRounding = 2e-7;
        const Tensor* tensor = candidate.constant();
        return tensor != nullptr && tensor->size() == 1 &&
               std::abs(to_scalar<double>(*tensor) - number) <= kRounding * std::abs(number);
      })) {}

Pattern Pattern::value(ValueTest test) {
  return Pattern(
      Matcher([test = std::move(test)](Value* value, Match& /*match*/, const Next& next) {
        return value != nullptr && test(*value) && next();
      }));
}

bool Pattern::match_all(std::span<const Pattern> patterns, std::span<Value* const> values,
                        Match& match, const Next& next) {
  if (patterns.empty()) return next();
  return patterns[0].matcher_(values[0], match, [&] {
    return match_all(patterns.subspan(1), values.subspan(1), match, next);
  });
}

Pattern Pattern::node(NodeTest test, std::vector<Pattern> inputs, bool more_inputs) {
  return Pattern(Matcher([test = std::move(test), inputs = std::move(inputs), more_inputs](
                             Value* value, Match& match, const Next& next) {
    Node* node = value != nullptr ? value->producer() : nullptr;
    if (node == nullptr || node->output() != value || !test(*node)) return false;
    std::vector<Value*> values = node->inputs();
    if (values.size() < inputs.size() || (values.size() > inputs.size() && !more_inputs))
      return false;

    const std::vector<Node*> before = match.nodes_;
    std::erase(match.nodes_, node);
    match.nodes_.push_back(node);
    if (match_all(inputs, values, match, next)) return true;
    if (node->op().has(Trait::Commutative) && values.size() == 2 && !inputs.empty()) {
      std::swap(values[0], values[1]);
      if (match_all(inputs, values, match, next)) return true;
    }
    match.nodes_ = before;
    return false;
  }));
}

Pattern Pattern::as(const Capture& capture) const {
  return Pattern(
      Matcher([inner = matcher_, &capture](Value* value, Match& match, const Next& next) {
        if (const Value* bound = match[capture]) return bound == value && inner(value, match, next);
        match.captures_.emplace_back(&capture, value);
        if (inner(value, match, next)) return true;
        match.captures_.pop_back();
        return false;
      }));
}

bool Pattern::find(Node& root, const std::function<bool(const Match&)>& accept) const {
  if (root.output_count() == 0) return false;
  Match match(root);
  return matcher_(root.output(), match, [&] { return accept(match); });
}

Pattern operator|(const Pattern& a, const Pattern& b) {
  return Pattern(Pattern::Matcher([a, b](Value* value, Match& match, const Next& next) {
    return a.matcher_(value, match, next) || b.matcher_(value, match, next);
  }));
}

Pattern constant(const Capture& capture) {
  return Pattern::value([](const Value& value) { return value.constant() != nullptr; }).as(capture);
}

Pattern operator+(const Pattern& a, const Pattern& b) { return op<Add>(a, b); }
Pattern operator-(const Pattern& a, const Pattern& b) { return op<Sub>(a, b); }
Pattern operator*(const Pattern& a, const Pattern& b) { return op<Mul>(a, b); }
Pattern operator/(const Pattern& a, const Pattern& b) { return op<Div>(a, b); }

}  // namespace ingot
