#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// Optional outputs, such as MaxPool's indices, can keep a node from its fast kernel.
void drop_unread_optional_outputs(Graph& graph, Node& node, PassRecord& record) {
  const Arity outputs = node.op().signature().outputs;
  if (outputs.most == kVariadic || node.op().has(Trait::Opaque)) return;
  while (node.output_count() > std::max<std::size_t>(outputs.least, 1) &&
         !node.outputs().back()->is_read()) {
    graph.remove_last_output(node);
    ++record.changes;
  }
}

void remove_dead(Graph& graph, PassRecord& record) {
  // Erasing a node can erase only earlier ones.
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    const Node& node = *next++;
    if (node.output_count() == 0) continue;
    graph.erase_if_unread(node.output(), [&](const Node& /*erased*/) { ++record.changes; });
  }
  for (Value* constant : graph.constants()) graph.erase_if_unread(constant);
  for (Node& node : graph.nodes()) drop_unread_optional_outputs(graph, node, record);
}

}  // namespace

void erase_unread_nodes(Graph& graph) {
  PassRecord unrecorded;
  remove_dead(graph, unrecorded);
}

Pass remove_dead_code() {
  return {"dead-code", "Removes nodes and optional outputs that nothing reads.", remove_dead};
}

}  // namespace ingot
