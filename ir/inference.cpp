#include "ir/inference.h"

#include <map>

#include "base/stop.h"

namespace ingot {
namespace {

/// A loop infers its body until the types settle, so nested loops multiply their passes.
constexpr int kMaxBodyPasses = 1000;

/// Lives while a body is inferred, and counts the passes over each body within the outermost one.
class BodyPass {
 public:
  explicit BodyPass(const Graph& body) {
    StopScope::check();
    if (depth > 0 && ++passes[&body] > kMaxBodyPasses) {
      unsupported("the shapes in these nested loops do not settle within {} passes",
                  kMaxBodyPasses);
    }
    ++depth;
  }
  BodyPass(const BodyPass&) = delete;
  BodyPass& operator=(const BodyPass&) = delete;
  ~BodyPass() {
    if (--depth == 0) passes.clear();
  }

 private:
  static inline thread_local int depth = 0;
  static inline thread_local std::map<const Graph*, int> passes;
};

/// Dim's arithmetic does not wrap around, but that of tensors does.
void wrap_contents(Type& type) {
  if (!type.contents || type.element == ElementType::Bool) return;
  const bool is_narrow = type.element == ElementType::I32;
  for (Dim& element : *type.contents) {
    if (element.is_number()) {
      if (is_narrow) element = static_cast<std::int32_t>(element.number());
      continue;
    }
    // In 64 bits the sizes of real tensors cannot overflow, unless a huge constant takes part.
    if (!element.is_within(INT32_MAX, is_narrow ? INT32_MAX : 1)) element = Dim();
  }
}

Types infer_exactly(const Node& node, const std::vector<Operand>& operands,
                    std::size_t output_count, const Operands::BodyInference& infer_body) {
  const auto context = [&] {
    std::vector<std::string> types;
    types.reserve(operands.size());
    for (const Operand& operand : operands) {
      types.push_back(operand.type != nullptr ? to_string(*operand.type) : "none");
    }
    return types.empty() ? to_string(node) : formatted("{} on {}", node, join(types));
  };
  return with_context(context, [&] {
    require(node.bodies.size() == node.op().signature().bodies, "needs {} subgraphs, found {}",
            node.op().signature().bodies, node.bodies.size());
    Types types = node.op().infer(Operands(operands, output_count, infer_body));
    std::ranges::for_each(types, wrap_contents);
    return types;
  });
}

Types infer_in_role(const Node& node, std::vector<Operand> operands, std::size_t output_count,
                    Graph::Role role, const Operands::BodyInference& infer_body) {
  try {
    return infer_exactly(node, operands, output_count, infer_body);
  } catch (const Error& error) {
    // A node with bodies has already tolerated their shapes; another try would only multiply.
    if (role == Graph::Role::Main || error.kind() != ErrorKind::Invalid || !node.bodies.empty()) {
      throw;
    }
  }
  // Without shapes only faults of type remain. The runtime raises the other if the body runs.
  Types unshaped(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].type == nullptr) continue;
    unshaped[i] = operands[i].type->unshaped();
    operands[i] = {&unshaped[i], nullptr};
  }
  return infer_exactly(node, operands, output_count, infer_body);
}

void require_input_count(const Graph& body, const Types& inputs) {
  require(inputs.size() == body.inputs().size(), "a subgraph has {} inputs, but is given {}",
          body.inputs().size(), inputs.size());
}

/// The type of a subgraph's result, with the contents that a constant one has.
Type result_type(const Value& value, Type type) {
  if (value.constant() != nullptr)
    type.contents = Operands({{&type, value.constant()}}, 0).tracked(0);
  return type;
}

Types infer_graph(const Graph& graph, const Types& inputs);

Operands::BodyInference read_only_inference(const Node& node) {
  return [&node](std::size_t body, const Types& inputs) {
    return infer_graph(node.bodies.at(body), inputs);
  };
}

Types infer_graph(const Graph& graph, const Types& inputs) {
  const BodyPass pass(graph);
  require_input_count(graph, inputs);
  Types types(graph.value_id_limit());
  const auto type_of = [&](const Value* value) {
    return value->constant() != nullptr ? &value->type : &types[value->id()];
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) types[graph.inputs()[i].value->id()] = inputs[i];
  for (const Node& node : graph.nodes()) {
    std::vector<Operand> operands;
    for (const Value* input : node.inputs()) {
      operands.push_back(input != nullptr ? Operand{type_of(input), input->constant()} : Operand{});
    }
    Types outputs = infer_in_role(node, std::move(operands), node.output_count(), graph.role(),
                                  read_only_inference(node));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      types[node.output(i)->id()] = std::move(outputs[i]);
    }
  }
  Types results;
  for (const GraphOutput& output : graph.outputs()) {
    results.push_back(result_type(*output.value, *type_of(output.value)));
  }
  return results;
}

}  // namespace

std::vector<Operand> operands_of(const std::vector<Value*>& values) {
  std::vector<Operand> operands;
  operands.reserve(values.size());
  for (const Value* value : values) {
    operands.push_back(value != nullptr ? Operand{&value->type, value->constant()} : Operand{});
  }
  return operands;
}

Types infer_node(const Node& node, const std::vector<Operand>& operands) {
  return infer_exactly(node, operands, node.output_count(), read_only_inference(node));
}

Types infer_and_type_bodies(Node& node, std::size_t output_count, Graph::Role role) {
  const auto type_body = [&node](std::size_t index, const Types& inputs) {
    Graph& body = node.bodies.at(index);
    const BodyPass pass(body);
    require_input_count(body, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) body.inputs()[i].value->type = inputs[i];
    refresh_types(body);
    Types results;
    for (const GraphOutput& output : body.outputs()) {
      results.push_back(result_type(*output.value, output.value->type));
    }
    return results;
  };
  return infer_in_role(node, operands_of(node.inputs()), output_count, role, type_body);
}

Types infer_results(const Graph& body, std::span<const Datum> inputs) {
  Types types;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Type type = Type::of(inputs[i], body.inputs().at(i).value->type);
    if (inputs[i].is_tensor())
      type.contents = Operands({{&type, &inputs[i].tensor()}}, 0).tracked(0);
    types.push_back(std::move(type));
  }
  return infer_graph(body, types);
}

void refresh_types(Node& node, Graph::Role role) {
  Types types = infer_and_type_bodies(node, node.output_count(), role);
  for (std::size_t i = 0; i < types.size(); ++i) node.output(i)->type = std::move(types[i]);
}

void refresh_types(Graph& graph) {
  for (Node& node : graph.nodes()) refresh_types(node, graph.role());
}

}  // namespace ingot
