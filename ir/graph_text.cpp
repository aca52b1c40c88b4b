#include "ir/graph_text.h"

namespace ingot {
namespace {

void write(const Graph& graph, GraphDetail detail, const std::string& indent, std::string& text) {
  std::vector<std::string> names(graph.value_id_limit());
  for (const GraphInput& input : graph.inputs()) names[input.value->id()] = printable(input.name);
  for (const Value* constant : graph.constants())
    names[constant->id()] = to_string(*constant->constant());
  std::size_t count = 0;
  for (const Node& node : graph.nodes()) {
    std::vector<std::string> inputs;
    for (const Value* input : node.inputs())
      inputs.push_back(input != nullptr ? names[input->id()] : "_");
    std::vector<std::string> outputs;
    for (const Value* output : node.outputs()) {
      outputs.push_back(names[output->id()] = formatted("%{}", ++count));
    }
    const std::string op =
        detail == GraphDetail::Attributes ? to_string(node.op()) : printable(node.op().name());
    text += formatted("{}{} = {}({})\n", indent, join(outputs), op, join(inputs));
    for (const Graph& body : node.bodies) write(body, detail, indent + "  ", text);
  }
  std::vector<std::string> results;
  for (const GraphOutput& output : graph.outputs()) {
    results.push_back(printable(output.name) + "=" + names[output.value->id()]);
  }
  text += formatted("{}return {}\n", indent, join(results));
}

}  // namespace

std::string to_text(const Graph& graph, GraphDetail detail) {
  std::string text;
  write(graph, detail, "", text);
  return text;
}

}  // namespace ingot
