#include "pipeline/diagnose/blame/excerpt.h"

#include "ir/dim_labels.h"
#include "ir/ops/control/bodies.h"
#include "ir/ops/control/if.h"
#include "ir/source_facts.h"

namespace ingot {

class ExcerptCutter::Builder {
 public:
  explicit Builder(const ExcerptCutter& cutter) : cutter_(cutter), trace_(cutter.trace_) {
    record_opset({});
  }

  void add_node(const Node& node) {
    NodeSpec spec = node.spec();
    for (Value*& input : spec.inputs) {
      if (input != nullptr) input = copy_of(cutter_.resolved(input));
    }
    const Node& copy = excerpt_.model.graph.add_node(std::move(spec));
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      copy.output(i)->origin = node.output(i)->origin;
      copies_[node.output(i)] = copy.output(i);
    }
    const std::string_view op = node.op().name();
    if (const std::size_t dot = op.rfind('.'); dot != std::string_view::npos) {
      record_opset(op.substr(0, dot));
    }
  }

  void add_output(const Value* value) {
    const std::string name = port_name(value);
    const Datum& datum = *trace_.find(value);
    excerpt_.model.graph.add_output(name, copies_.at(value));
    excerpt_.outputs[name] = datum;
    if (!datum.is_tensor()) return;
    // ONNX's checker wants a rank.
    const std::size_t rank = datum.tensor().rank();
    record_declared_shape(excerpt_.model, name, {Dims(rank), std::vector<std::string>(rank)});
  }

  Excerpt take() { return std::move(excerpt_); }

 private:
  void record_opset(std::string_view domain) {
    if (const auto opset = source_opset(cutter_.model_, domain)) {
      record_source_opset(excerpt_.model, domain, *opset);
    }
  }

  /// Two branches may use one name.
  std::string port_name(const Value* value) {
    std::string name = value->origin.tensor.empty() ? "value" : value->origin.tensor;
    while (!port_names_.insert(name).second) name += '_';
    return name;
  }

  Value* copy_of(const Value* value) {
    Value*& copy = copies_[value];
    if (copy != nullptr) return copy;
    const Datum& datum = *trace_.find(value);
    const bool is_input = value->producer() == nullptr && value->constant() == nullptr;
    if (!is_input && !trace_.flow().carries_data(value) && value->type.is_tensor()) {
      copy = excerpt_.model.graph.add_constant(datum.tensor(), value->origin.tensor);
    } else {
      copy = add_input(value, datum);
    }
    return copy;
  }

  Value* add_input(const Value* value, const Datum& datum) {
    const std::string name = port_name(value);
    excerpt_.inputs[name] = datum;
    Type type = value->type.is_tensor() ? Type::of(datum.tensor()) : value->type.unshaped();
    std::vector<std::string> labels;
    if (type.shape && cutter_.form_.keeps_free_sizes) {
      Dims& shape = *type.shape;
      Dims known = value->type.shape.value_or(Dims());
      known.resize(shape.size());
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        // Passes take sizes of one label for equal, so the user's labels carry over.
        labels.push_back(input_label(trace_.graph(), known[axis]));
        if (!known[axis].is_number()) shape[axis] = input_symbol(name, axis);
      }
    }
    return excerpt_.model.graph.add_input(name, type, std::nullopt, labels);
  }

  const ExcerptCutter& cutter_;
  const Trace& trace_;
  Excerpt excerpt_;
  std::unordered_map<const Value*, Value*> copies_;
  std::set<std::string> port_names_;
};

ExcerptCutter::ExcerptCutter(const Model& model, const Trace& trace, ExcerptForm form)
    : model_(model), trace_(trace), form_(form) {
  add_nodes(trace.graph());
  for (const GraphOutput& output : trace.graph().outputs()) {
    readers_[resolved(output.value)].push_back(nullptr);
  }
}

void ExcerptCutter::add_nodes(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (node.op().is<If>() && !form_.keeps_branches) {
      const bool condition = condition_of(*trace_.find(node.input(0)));
      const Graph& branch = node.bodies[condition ? If::kThen : If::kElse];
      readers_[resolved(node.input(0))].push_back(&node);
      add_nodes(branch);
      for (std::size_t i = 0; i < node.output_count(); ++i) {
        branch_results_[node.output(i)] = resolved(branch.outputs()[i].value);
      }
      continue;
    }
    nodes_.push_back(&node);
    // A reader of the shape stops no rewrite, whereas an output would.
    if (node.op().has(Trait::ReadsShapeOnly)) continue;
    for (const Value* input : node.inputs()) {
      if (input != nullptr) readers_[resolved(input)].push_back(&node);
    }
  }
}

const Value* ExcerptCutter::resolved(const Value* value) const {
  const Value* source = trace_.flow().source(value);
  const auto result = branch_results_.find(source);
  return result != branch_results_.end() ? result->second : source;
}

Excerpt ExcerptCutter::cut(const std::vector<const Node*>& nodes) const {
  Builder builder(*this);
  for (const Node* node : nodes) builder.add_node(*node);
  const std::unordered_set<const Node*> inside(nodes.begin(), nodes.end());
  const auto is_outside = [&](const Node* reader) { return !inside.contains(reader); };
  for (const Node* node : nodes) {
    for (const Value* output : node->outputs()) {
      const auto readers = readers_.find(output);
      if (readers != readers_.end() && std::ranges::any_of(readers->second, is_outside)) {
        builder.add_output(output);
      }
    }
  }
  return builder.take();
}

}  // namespace ingot
