#include "ir/interpreter.h"

#include "base/stop.h"
#include "ir/assumption.h"
#include "ir/inference.h"

namespace ingot {
namespace {

class BodyInterpreter final : public BodyRunner {
 public:
  explicit BodyInterpreter(const Node& node) : node_(node) {}

  std::vector<Datum> run(std::size_t body, std::span<const Datum> inputs) override {
    StopScope::check();
    return interpret(node_.bodies.at(body), inputs);
  }
  Types infer(std::size_t body, std::span<const Datum> inputs) override {
    return infer_results(node_.bodies.at(body), inputs);
  }

 private:
  const Node& node_;
};

}  // namespace

ExactTypes::ExactTypes(const Node& node, std::span<const Datum* const> inputs)
    : input_types(inputs.size()), operands(inputs.size()) {
  if (!node.bodies.empty()) {
    // Bodies check themselves as they run, and their node sets its outputs.
    for (const Value* output : node.outputs()) output_types.push_back(output->type.unshaped());
    return;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    input_types[i] = Type::of(*inputs[i], node.input(i)->type);
    operands[i] = {&input_types[i], inputs[i]->is_tensor() ? &inputs[i]->tensor() : nullptr};
  }
  output_types = infer_node(node, operands);
}

Datum allocate_output(const Type& type) {
  std::optional<Extents> extents = type.extents();
  return extents ? Tensor::uninitialized(type.element, std::move(*extents)) : Datum();
}

std::vector<Datum> evaluate_node(const Node& node, std::span<const Datum* const> inputs) {
  const ExactTypes types(node, inputs);
  std::vector<Datum> results(node.output_count());
  const auto context = [&] { return to_string(node); };
  with_context(context, [&] {
    std::vector<Datum*> outputs;
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] = allocate_output(types.output_types[i]);
      outputs.push_back(&results[i]);
    }
    BodyInterpreter bodies(node);
    node.op().evaluate(Inputs(inputs, &bodies), Outputs(outputs));
  });
  return results;
}

std::vector<Datum> interpret(const Graph& graph, std::span<const Datum> inputs) try {
  require(inputs.size() == graph.inputs().size(), "the graph has {} inputs, but is given {}",
          graph.inputs().size(), inputs.size());
  std::vector<Datum> data(graph.value_id_limit());
  for (std::size_t i = 0; i < inputs.size(); ++i) data[graph.inputs()[i].value->id()] = inputs[i];
  for (const Value* constant : graph.constants()) data[constant->id()] = *constant->constant();
  for (const Node& node : graph.nodes()) {
    std::vector<const Datum*> arguments;
    for (const Value* input : node.inputs()) {
      arguments.push_back(input != nullptr ? &data[input->id()] : nullptr);
    }
    std::vector<Datum> results = evaluate_node(node, arguments);
    for (std::size_t i = 0; i < results.size(); ++i) {
      data[node.output(i)->id()] = std::move(results[i]);
    }
  }
  std::vector<Datum> results;
  for (const GraphOutput& output : graph.outputs()) {
    results.push_back(data[output.value->id()].owned());
  }
  return results;
} catch (const BrokenAssumption&) {
  if (!graph.fallback) throw;
  return interpret(*graph.fallback, inputs);
}

}  // namespace ingot
