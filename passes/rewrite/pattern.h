// Patterns that read like the formula they match, as in `x * op<Sigmoid>(x)`.
//
// The inputs of a commutative operator match in either order, and a capture that appears twice
// matches the same value both times.
#pragma once

#include "ir/graph.h"
#include "ir/ops/elementwise/binary.h"

namespace ingot {

/// Names a value in a pattern. It is known by its address, so it lives in the rule.
class Capture {
 public:
  Capture() = default;
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
};

class Match {
 public:
  explicit Match(Node& root) : root_(&root) {}

  /// The node whose first output the whole pattern matched.
  Node& root() const { return *root_; }

  /// Every matched node once, readers before their producers. The root is the first.
  const std::vector<Node*>& nodes() const { return nodes_; }

  /// Null for a capture in an alternative that was not taken.
  Value* operator[](const Capture& capture) const;

  /// The producer of a captured value, and its operator.
  Node& node(const Capture& capture) const { return *(*this)[capture]->producer(); }
  template <class T>
  const T& op(const Capture& capture) const {
    return *node(capture).op().as<T>();
  }

 private:
  friend class Pattern;

  Node* root_;
  std::vector<Node*> nodes_;
  std::vector<std::pair<const Capture*, Value*>> captures_;
};

class Pattern {
 public:
  using NodeTest = std::function<bool(const Node&)>;
  using ValueTest = std::function<bool(const Value&)>;

  /// Any value.
  Pattern(const Capture& capture);

  /// A constant with one element, equal to the number within f32's rounding.
  Pattern(double number);

  /// Any value that passes the test.
  static Pattern value(ValueTest test);

  /// The first output of a node that passes the test, and whose inputs match. With `more_inputs`
  /// the node may have others after these.
  static Pattern node(NodeTest test, std::vector<Pattern> inputs, bool more_inputs);

  /// The same pattern, with the value that it matches captured.
  Pattern as(const Capture& capture) const;

  /// Either, trying `a` first.
  friend Pattern operator|(const Pattern& a, const Pattern& b);

  /// Offers each way in which the pattern matches the node, until `accept` returns true.
  bool find(Node& root, const std::function<bool(const Match&)>& accept) const;

 private:
  /// Calls `next` with the match extended in each possible way, until it returns true.
  using Matcher = std::function<bool(Value*, Match&, const std::function<bool()>& next)>;

  explicit Pattern(Matcher matcher) : matcher_(std::move(matcher)) {}
  static bool match_all(std::span<const Pattern> patterns, std::span<Value* const> values,
                        Match& match, const std::function<bool()>& next);

  Matcher matcher_;
};

Pattern operator|(const Pattern& a, const Pattern& b);

template <class... T>
bool is_any_of(const Node& node) {
  return (node.op().is<T>() || ...);
}

/// One of the operators T, with exactly these inputs.
template <class... T, class... Inputs>
Pattern op(const Inputs&... inputs) {
  return Pattern::node(is_any_of<T...>, {Pattern(inputs)...}, false);
}

/// One of the operators T, with these first inputs. The rule has to look at any others itself.
template <class... T, class... Inputs>
Pattern op_starting(const Inputs&... inputs) {
  return Pattern::node(is_any_of<T...>, {Pattern(inputs)...}, true);
}

/// The same for any node that passes the test.
template <class... Inputs>
Pattern node_where(Pattern::NodeTest test, const Inputs&... inputs) {
  return Pattern::node(std::move(test), {Pattern(inputs)...}, true);
}

/// The first output of one of the operators T, for a rule that reads past it. The node is part of
/// the match only if it has no other reader, and otherwise stays for those.
template <class... T>
Pattern result_of(const Capture& capture) {
  const auto is_read_once = [](const Node& node) {
    return is_any_of<T...>(node) && node.output()->sole_reader() != nullptr;
  };
  const auto is_shared = [](const Value& value) {
    const Node* node = value.producer();
    return node != nullptr && node->output() == &value && is_any_of<T...>(*node) &&
           value.sole_reader() == nullptr;
  };
  return (node_where(is_read_once) | Pattern::value(is_shared)).as(capture);
}

Pattern constant(const Capture& capture);

Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

}  // namespace ingot
