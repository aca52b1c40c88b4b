#include "ir/well_formed.h"

#include "ir/inference.h"

namespace ingot {

bool is_well_formed(const Node& node) {
  try {
    infer_node(node, operands_of(node.inputs()));
    return true;
  } catch (const Error&) {
    return false;
  }
}

Dim multiply_adds_of(const Node& node) {
  const auto is_unranked = [](const Value* input) { return input && !input->type.shape; };
  if (!node.bodies.empty() || std::ranges::any_of(node.inputs(), is_unranked) ||
      !is_well_formed(node)) {
    return 0;
  }
  return node.op().multiply_adds(node.operands());
}

}  // namespace ingot
