// Operators that a user defines at run time. docs/custom-operators.md has an example.
#pragma once

#include "ir/registry.h"

namespace ingot {

/// Both functions get all of the node's attributes, and may be called by several threads at once.
/// An exception that leaves them becomes an Error that names the node.
struct CustomOperator {
  /// The node's type, after "domain." unless the domain is the default one.
  std::string name;

  /// The shape rule. While a model loads, ranks and sizes may be unknown. It is called again with
  /// the inputs themselves before the kernel is, so the kernel can rely on its checks.
  std::function<Types(const Attributes&, const Operands&)> infer;

  /// The kernel. An output whose shape `infer` gave arrives allocated; any other has to be `set`.
  std::function<void(const Attributes&, Inputs, Outputs)> evaluate;

  /// Inputs after the first `least` may be omitted.
  Arity inputs = {0, kVariadic};
  Arity outputs = {1, kVariadic};
};

/// The operator takes the place of a built-in one or a model's function of the same name. Passes
/// never fold, merge or fuse it.
void add_custom_operator(Registry& registry, CustomOperator definition);

bool is_custom(const Operator& op);

}  // namespace ingot
