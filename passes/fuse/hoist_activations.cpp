// Moves an activation up through nodes that only move its data, into the layers that compute it.
#include "ir/ops/fused/pool.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/transpose.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/steps.h"

namespace ingot {
namespace {

/// Whether applying the activation before the node gives the same, for no more than a trifle.
bool commutes(const Node& node, const Activation& activation) {
  const auto* pool = node.op().as<FusedPool>();
  if (pool == nullptr) return node.op().has(Trait::Reshapes) || is_any_of<Transpose, Concat>(node);
  // A padded window may hold no element at all.
  const Window& window = pool->pooling.window;
  return activation.kind == Activation::Kind::Relu && pool->pooling.kind == PoolKind::Max &&
         !pool->input && pool->epilogue.empty() &&
         std::ranges::count(window.pads, 0) == std::ssize(window.pads) &&
         (window.auto_pad == AutoPad::NotSet || window.auto_pad == AutoPad::Valid);
}

/// Whether every element of the value comes from a node that can take the activation.
bool ends_in_layers(const Value* value, const Activation& activation, int depth = 0) {
  constexpr int kMaxDepth = 6;
  const Node* node = value->producer();
  if (node == nullptr || value->sole_reader() == nullptr || depth > kMaxDepth) return false;
  if (!commutes(*node, activation)) return takes_steps(*node);
  return std::ranges::all_of(node->data_inputs(), [&](const Value* input) {
    return ends_in_layers(input, activation, depth + 1);
  });
}

struct HoistActivation {
  Capture moved;
  Pattern pattern() const { return node_where(is_activation, moved); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& root = match.root();
    const Activation activation = *root.op().activation(root.operands());
    if (!ends_in_layers(match[moved], activation) || takes_steps(match.node(moved)))
      return decline();
    const Node& node = match.node(moved);
    std::vector<Value*> inputs = node.inputs();
    for (std::size_t i = 0; i < node.data_inputs().size(); ++i) {
      std::vector<Value*> operands = root.inputs();
      operands[0] = inputs[i];
      inputs[i] = patch.add_helper(root.op(), operands, &root);
    }
    return patch.add_helper(node.op(), inputs, &node);
  }
};

}  // namespace

Pass hoist_activations() {
  return rewrite_pass<HoistActivation>(
      "hoist-activations",
      "Moves activations up through reshapes, Concat and max pooling to a layer that takes them.");
}

}  // namespace ingot
