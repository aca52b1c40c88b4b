#include "ir/inference.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// Some operators have their optional outputs all together or not at all.
bool allows_output_count(const Node& node, std::size_t count) {
  try {
    node.op().infer(Operands(operands_of(node.inputs()), count));
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Optional outputs, such as MaxPool's indices, can keep a node from its fast kernel.
void drop_unread_optional_outputs(Graph& graph, Node& node, PassRecord& record) {
  const Arity outputs = node.op().signature().outputs;
  if (outputs.is_variadic() || node.op().has(Trait::Opaque)) return;
  std::size_t count = node.output_count();
  while (count > std::max<std::size_t>(outputs.least, 1) && !node.output(count - 1)->is_read()) {
    --count;
  }
  while (count < node.output_count() && !allows_output_count(node, count)) ++count;
  while (node.output_count() > count) {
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
