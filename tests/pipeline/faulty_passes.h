// Wrappers under which a real pass rewrites wrongly, for `PassOptions`.
#pragma once

#include "passes/rewrite/pass.h"

namespace ingot {

/// Spoils a node that a pass has just added, or leaves it alone.
using Spoiler = std::function<void(Graph& graph, Node& node)>;

inline PassWrapper wrapper_with_fault(std::string_view name, const Spoiler& spoil) {
  return [name, spoil](const Pass& pass) -> Pass {
    if (pass.name != name) return pass;
    return {pass.name, pass.summary, [pass, spoil](Graph& graph, PassRecord& record) {
              const std::size_t first_new_value = graph.value_id_limit();
              pass.run(graph, record);
              std::vector<Node*> added;
              for (Node& node : graph.nodes()) {
                if (node.output()->id() >= first_new_value) added.push_back(&node);
              }
              for (Node* node : added) spoil(graph, *node);
            }};
  };
}

inline void replace_operator(Graph& graph, Node& node, const Operator& op) {
  NodeSpec spec = node.spec();
  spec.op = op;
  Value* result = graph.add_node(std::move(spec), &node).output();
  result->origin = node.output()->origin;
  graph.replace_uses(node.output(), result);
  graph.erase_if_unread(node.output());
}

}  // namespace ingot
