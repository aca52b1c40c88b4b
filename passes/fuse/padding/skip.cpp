// Tells products and attentions which tokens of a batch are padding, so that they leave those out.
// The masks themselves say which, in each run, so nothing is assumed about the inputs.
#include "ir/ops/elementwise/where.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/padding.h"
#include "ir/ops/shape/reshape.h"
#include "passes/fuse/padding/needs.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/rebuild.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// Moves all that the values follow from in front of a node.
void compute_before(Graph& graph, const std::vector<Value*>& values, const Node& first) {
  std::set<const Value*> wanted(values.begin(), values.end());
  std::vector<const Node*> late;
  for (auto node = graph.nodes().rbegin(); &*node != &first; ++node) {
    const auto is_wanted = [&](const Value* output) { return wanted.contains(output); };
    if (std::ranges::none_of(node->outputs(), is_wanted)) continue;
    wanted.insert(node->inputs().begin(), node->inputs().end());
    late.push_back(&*node);
  }
  for (; !late.empty(); late.pop_back()) graph.move_before(*late.back(), &first);
}

Value* add_padding(Graph& graph, const TokenNeeds& needs, const Node& first) {
  std::vector<Value*> inputs{first.input(0)};
  for (const TokenNeeds::Mask& mask : needs.masks) inputs.push_back(mask.value);
  inputs.insert(inputs.end(), needs.factors.begin(), needs.factors.end());
  compute_before(graph, inputs, first);
  for (std::size_t i = 0; i < needs.masks.size(); ++i) {
    const auto& [mask, hiding] = needs.masks[i];
    if (!hiding) continue;
    const auto bias = [&](bool hides) {
      return graph.add_constant(Tensor::scalar(hides ? FusedPadding::kHides : 0.0F));
    };
    inputs[i + 1] =
        graph.add_node({Where{}, {mask, bias(*hiding), bias(!*hiding)}}, &first).output();
  }
  const FusedPadding op{std::ssize(needs.masks), {needs.kept.begin(), needs.kept.end()}};
  return graph.add_node({op, inputs}, &first).output();
}

void skip_rows(Graph& graph, PassRecord& record) {
  const auto [nodes, needs] = find_skippable_tokens(graph);
  if (nodes.empty() || !nodes.front()->op().is<FusedMatMul>()) return;
  Value* padding = add_padding(graph, needs, *nodes.front());
  Value* hidden_queries =
      graph
          .add_node({Unsqueeze{}, {padding, graph.add_constant(Tensor::vector(Extents{1}))}},
                    nodes.front())
          .output();
  const auto as_it_is = [](Value* fresh, const Value& /*old*/, const Node& /*before*/) {
    return fresh;
  };
  for (const Node* node : nodes) {
    std::vector<Value*> inputs = node->inputs();
    if (node->op().is<FusedMatMul>()) {
      FusedMatMul op = *node->op().as<FusedMatMul>();
      op.has_padding = true;
      inputs.resize(FusedMatMul::kFirstOperand + op.epilogue.operand_count());
      inputs.push_back(padding);
      rebuild_node(graph, *node, op, inputs, as_it_is);
    } else {
      FusedAttention op = *node->op().as<FusedAttention>();
      inputs.resize(std::max(inputs.size(), FusedAttention::kFirstOperand));
      if (op.hides_rows) {
        inputs.back() = graph.add_node({Or{}, {inputs.back(), hidden_queries}}, node).output();
      } else {
        inputs.push_back(hidden_queries);
      }
      op.hides_rows = true;
      rebuild_node(graph, *node, op, inputs, as_it_is);
    }
    ++record.changes;
  }
  erase_unread_nodes(graph);
}

}  // namespace

Pass skip_padding() {
  return {"skip-padding", "Leaves out the masked tokens on which no output depends.", skip_rows};
}

}  // namespace ingot
