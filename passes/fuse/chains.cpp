// Gives the elementwise nodes that no layer took a fused node to start from.
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/linear/matmul.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/steps.h"

namespace ingot {
namespace {

/// The step from `value` to the root, if only the root needs the value's elements.
std::optional<OperandStep> next_step(const Node& root, const Value* value) {
  const bool is_private =
      !value->is_graph_output() && std::ranges::all_of(value->uses(), [&](const Use& use) {
        return use.node == &root || use.node->op().has(Trait::ReadsShapeOnly);
      });
  const std::optional<OperandStep> step = is_private ? read_step(root, value) : std::nullopt;
  return step && !enlarges(step->operand, value) ? step : std::nullopt;
}

/// A lone node keeps its own kernel, so a chain starts with two.
struct StartChain {
  Capture x, first;
  Pattern pattern() const { return step_on(step_on(x).as(first)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<OperandStep> head = read_step(match.node(first), match[x]);
    const std::optional<OperandStep> tail = next_step(match.root(), match[first]);
    if (!head || !tail || enlarges(head->operand, match[x])) return decline();
    std::vector<Value*> inputs = {match[x], head->operand, tail->operand};
    std::erase(inputs, nullptr);
    return patch.add(FusedElementwise{.epilogue = {{head->step, tail->step}}}, inputs);
  }
};

struct StartAtMatMul {
  Capture a, b, product;
  Pattern pattern() const { return step_on(op<MatMul>(a, b).as(product)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const auto is_matrix = [](const Value* value) {
      return value->type.shape && value->type.shape->size() >= 2;
    };
    const std::optional<OperandStep> step = next_step(match.root(), match[product]);
    if (!step || !step->step.is_basic() || !is_matrix(match[a]) || !is_matrix(match[b]))
      return decline();
    return patch.add(FusedBatchMatMul{{{step->step}}}, {match[a], match[b], step->operand});
  }
};

}  // namespace

Pass start_chains() {
  return rewrite_pass<AppendStep, StartAtMatMul, StartChain>(
      "elementwise-chains",
      "Runs chains of elementwise operators in one sweep, or in the MatMul before them.");
}

}  // namespace ingot
