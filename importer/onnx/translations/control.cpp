#include "importer/onnx/translations/families.h"
#include "ir/inference.h"
#include "ir/ops/control/if.h"
#include "ir/ops/control/loop.h"
#include "ir/ops/control/optional.h"
#include "ir/ops/control/scan.h"
#include "ir/registry.h"

namespace ingot {
namespace {

std::vector<Graph> only(Graph body) {
  std::vector<Graph> bodies;
  bodies.push_back(std::move(body));
  return bodies;
}

Values translate_if(NodeImport& node) {
  require(node.inputs.size() == 1, "takes 1 input, found {}", node.inputs.size());
  std::vector<Graph> branches = only(node.import_body("then_branch", {}));
  branches.push_back(node.import_body("else_branch", {}));
  return node.add_node(If{}, node.inputs, node.output_count, std::move(branches));
}

Values translate_loop(NodeImport& node) {
  if (node.inputs.size() < Loop::kFirstCarried) node.inputs.resize(Loop::kFirstCarried);
  if (node.inputs[Loop::kTripCount] == nullptr && node.inputs[Loop::kCondition] == nullptr) {
    node.note("it has no trip count and no condition, so its body's condition ends it");
    node.inputs[Loop::kCondition] = node.constant(Tensor::scalar(true));
  }
  // Translations inside the body must not rely on shapes that hold in the first iteration alone.
  Types types{{ElementType::I64, Dims{}}, {ElementType::Bool, Dims{}}};
  for (std::size_t i = Loop::kFirstCarried; i < node.inputs.size(); ++i) {
    types.push_back(node.input(i)->type.unshaped());
  }
  return node.add_node(Loop{std::ssize(node.inputs)}, node.inputs, node.output_count,
                       only(node.import_body("body", types)));
}

Graph import_scan_body(NodeImport& node, const Scan& scan, const Values& inputs) {
  Types types = scan.body_inputs(Operands(operands_of(inputs), 0));
  for (std::int64_t i = 0; i < scan.own_inputs - scan.num_scan_inputs; ++i) {
    types[i] = types[i].unshaped();
  }
  return node.import_body("body", types);
}

Values translate_scan(NodeImport& node) {
  node.attributes.remaining().insert_or_assign("own_inputs", std::ssize(node.inputs));
  const auto scan = read_operator<Scan>(node.attributes);
  return node.add_node(scan, node.inputs, node.output_count,
                       only(import_scan_body(node, scan, node.inputs)));
}

/// Scans the first `length` steps alone, and pads the scan outputs with zeros for the others.
Values add_shortened_scan(Graph& graph, NodeSpec spec, Value* length) {
  const auto add = [&](std::string_view type, Values inputs) {
    return graph.add_node({Registry::builtin().make(type, {}), std::move(inputs), 1, spec.origins})
        .output();
  };
  const Scan& scan = *spec.op.as<Scan>();
  const std::size_t states = scan.own_inputs - scan.num_scan_inputs;
  Value* zero = graph.add_constant(Tensor::scalar<std::int64_t>(0));
  Value* one = graph.add_constant(Tensor::scalar<std::int64_t>(1));
  Value* first_axis = graph.add_constant(Tensor::vector<std::int64_t>({0}));
  Value* steps = add("Range", {zero, length, one});
  Value* all_steps = add("Gather", {add("Shape", {spec.inputs[states]}), zero});
  Value* at_end = graph.add_constant(Tensor::vector<std::int64_t>({0, 1}));
  Value* pads = add("Mul", {at_end, add("Sub", {all_steps, add("Shape", {steps})})});
  for (std::int64_t i = 0; i < scan.num_scan_inputs; ++i) {
    spec.inputs[states + i] = add("Gather", {spec.inputs[states + i], steps});
  }
  Values outputs =
      graph
          .add_node({spec.op, spec.inputs, spec.output_count, spec.origins, std::move(spec.bodies)})
          .outputs();
  for (std::size_t i = states; i < outputs.size(); ++i) {
    outputs[i] = add("Pad", {outputs[i], pads, nullptr, first_axis});
  }
  return outputs;
}

/// In opset 8 every input and output has a batch axis in front, so the scan runs inside another
/// one over the batch. Input 0 may give each sample's length.
Values translate_batched_scan(NodeImport& node) {
  require(node.inputs.size() >= 2, "needs at least 2 inputs, found {}", node.inputs.size());
  Values inputs(node.inputs.begin() + 1, node.inputs.end());
  Scan over_steps{.own_inputs = std::ssize(inputs)};
  node.attributes.required("num_scan_inputs", over_steps.num_scan_inputs);
  node.attributes("directions", over_steps.scan_input_directions);
  Value* lengths = node.optional_input(0);
  if (lengths != nullptr) inputs.push_back(lengths);
  const Scan over_batch{.own_inputs = std::ssize(inputs), .num_scan_inputs = std::ssize(inputs)};

  Graph sample(Graph::Role::Body);
  Values arguments;
  for (const Type& type : over_batch.body_inputs(Operands(operands_of(inputs), 0))) {
    arguments.push_back(sample.add_input("", type));
  }
  Value* length = lengths != nullptr ? arguments.back() : nullptr;
  arguments.resize(over_steps.own_inputs);
  Graph step = import_scan_body(node, over_steps, arguments);
  for (std::size_t i = arguments.size(); i < step.inputs().size(); ++i) {
    arguments.push_back(sample.add_input(step.inputs()[i].name, step.inputs()[i].value->type));
  }
  NodeSpec spec{over_steps, arguments, node.output_count, {}, only(std::move(step))};
  const Values outputs = length != nullptr ? add_shortened_scan(sample, std::move(spec), length)
                                           : sample.add_node(std::move(spec)).outputs();
  for (Value* output : outputs) sample.add_output("", output);
  return node.add_node(over_batch, inputs, node.output_count, only(std::move(sample)));
}

Values translate_sequence_map(NodeImport& node) {
  const SequenceMap map{std::ssize(node.inputs)};
  Graph body = node.import_body("body", map.body_inputs(Operands(operands_of(node.inputs), 0)));
  return node.add_node(map, node.inputs, node.output_count, only(std::move(body)));
}

Values translate_optional(NodeImport& node) {
  Optional optional;
  if (const std::optional<Type> type = node.take_type("type")) {
    optional = {type->element, type->is_sequence};
  }
  return node.add_node(optional, node.inputs, node.output_count);
}

}  // namespace

Translations control_translations() {
  return {{"If", 1, kNewestOpset, translate_if},
          {"Loop", 1, kNewestOpset, translate_loop},
          {"Scan", 8, 8, translate_batched_scan},
          {"Scan", 9, kNewestOpset, translate_scan},
          {"SequenceMap", 17, kNewestOpset, translate_sequence_map},
          {"Optional", 15, kNewestOpset, translate_optional}};
}

}  // namespace ingot
