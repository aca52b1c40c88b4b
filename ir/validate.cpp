#include "ir/validate.h"

#include "ir/inference.h"

namespace ingot {
namespace {

void validate_types(const Node& node, Graph::Role role) {
  Types types;
  try {
    types = infer_node(node, operands_of(node.inputs()));
  } catch (const Error& error) {
    if (role == Graph::Role::Body) return;
    internal_fault("{}", error.what());
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (contradict(types[i], node.output(i)->type)) {
      internal_fault("{} yields {}, but its readers expect {}", node, types[i],
                     node.output(i)->type);
    }
  }
}

}  // namespace

void validate(const Graph& graph) {
  std::vector<const Value*> defined(graph.value_id_limit());
  const auto is_defined = [&](const Value* value) {
    return value->id() < defined.size() && defined[value->id()] == value;
  };
  for (const GraphInput& input : graph.inputs()) defined[input.value->id()] = input.value;
  for (const Value* constant : graph.constants()) defined[constant->id()] = constant;
  for (const Node& node : graph.nodes()) {
    for (const Value* input : node.inputs()) {
      if (input != nullptr && !is_defined(input)) {
        internal_fault("{} reads a value that is not defined before it", node);
      }
    }
    validate_types(node, graph.role());
    for (const Graph& body : node.bodies) validate(body);
    for (const Value* output : node.outputs()) defined[output->id()] = output;
  }
  for (const GraphOutput& output : graph.outputs()) {
    if (!is_defined(output.value)) internal_fault("the output {} is undefined", quote(output.name));
  }
}

}  // namespace ingot
