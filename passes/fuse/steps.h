// Elementwise nodes as the steps of an epilogue.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "passes/rewrite/patch.h"

namespace ingot {

struct OperandStep {
  EpilogueStep step;
  Value* operand = nullptr;
};

bool is_activation(const Node& node);

/// What the node does to its input `value`, if a step computes exactly that.
std::optional<OperandStep> read_step(const Node& node, const Value* value);

/// An elementwise node with `value` as either of its first inputs, for `read_step` to look at.
Pattern step_on(const Pattern& value);

/// Whether the operand, if any, is likely to enlarge the value, which would repeat the work done so
/// far. If dynamic sizes do so unforeseen, the result is still right.
bool enlarges(const Value* operand, const Value* value);

/// The rule that moves an elementwise node into the epilogue of the fused node before it.
struct AppendStep {
  Capture producer;
  Pattern pattern() const;
  Rewrite rewrite(const Match& match, Patch& patch) const;
};

}  // namespace ingot
