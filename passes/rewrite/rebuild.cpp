#include "passes/rewrite/rebuild.h"

namespace ingot {

void rebuild_node(Graph& graph, const Node& node, Operator op, std::vector<Value*> inputs,
                  const Restore& restore) {
  const Node& fresh =
      graph.add_node({std::move(op), std::move(inputs), node.output_count(), node.origins}, &node);
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    Value* old = node.output(i);
    fresh.output(i)->origin = old->origin;
    Value* restored = restore(fresh.output(i), *old, node);
    restored->origin = old->origin;
    graph.replace_uses(old, restored);
  }
}

}  // namespace ingot
