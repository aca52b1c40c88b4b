#include "exporter/onnx/graph_export.h"

#include <unordered_map>

#include "exporter/onnx/node_form.h"
#include "exporter/onnx/ports.h"
#include "exporter/tensor_proto.h"
#include "ir/ops/control/if.h"
#include "ir/ops/control/optional.h"

namespace ingot {
namespace {

using Proto = onnx::AttributeProto;

onnx::AttributeProto& add_attribute(onnx::NodeProto& node, const std::string& name,
                                    Proto::AttributeType type) {
  onnx::AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

void write_attribute(const std::string& name, const Attribute& value, onnx::NodeProto& node) {
  const auto add = [&](Proto::AttributeType type) { return &add_attribute(node, name, type); };
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    add(Proto::INT)->set_i(*integer);
  } else if (const auto* number = std::get_if<float>(&value)) {
    add(Proto::FLOAT)->set_f(*number);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    add(Proto::STRING)->set_s(*text);
  } else if (const auto* tensor = std::get_if<Tensor>(&value)) {
    write_tensor(*tensor, *add(Proto::TENSOR)->mutable_t());
  } else if (const auto* integers = std::get_if<Extents>(&value)) {
    add(Proto::INTS)->mutable_ints()->Assign(integers->begin(), integers->end());
  } else if (const auto* numbers = std::get_if<std::vector<float>>(&value)) {
    add(Proto::FLOATS)->mutable_floats()->Assign(numbers->begin(), numbers->end());
  } else {
    const auto& texts = std::get<std::vector<std::string>>(value);
    add(Proto::STRINGS)->mutable_strings()->Assign(texts.begin(), texts.end());
  }
}

/// Hands out each name once.
class NamePool {
 public:
  std::string take(const std::string& wanted) {
    std::string name = wanted;
    while (!repeats_.try_emplace(name, 0).second) {
      name = formatted("{}_{}", wanted, ++repeats_[wanted]);
    }
    return name;
  }

 private:
  std::unordered_map<std::string, std::size_t> repeats_;
};

/// A value that was transposed or scaled must not pass for the original tensor.
std::string wanted_name(const Value& value) {
  const auto& [tensor, permutation, channel_scale] = value.origin;
  if (tensor.empty()) return value.constant() != nullptr ? "constant" : "value";
  return tensor + (permutation.empty() ? "" : "_transposed") +
         (channel_scale.empty() ? "" : "_scaled");
}

class GraphExport {
 public:
  GraphExport(std::int64_t opset, onnx::GraphProto& main) : opset_(opset), main_(main) {}

  ExportedGraph write_main(const Model& model, bool fix_output_sizes) {
    const Graph& graph = model.graph;
    main_.set_name("main");
    for (const GraphInput& input : graph.inputs()) {
      names_[input.value] = tensor_names_.take(input.name);
      write_port(input.name, input.value->type, input.dim_labels, *main_.add_input());
      if (input.default_value) add_initializer(input.name, *input.default_value);
    }
    // An output may be an input, or be listed twice.
    std::set<std::string> listed;
    for (const GraphInput& input : graph.inputs()) listed.insert(input.name);
    std::vector<GraphOutput> computed;
    for (const GraphOutput& output : graph.outputs()) {
      write_output_port(model, output, fix_output_sizes, *main_.add_output());
      if (listed.insert(output.name).second) {
        computed.push_back({tensor_names_.take(output.name), output.value});
      }
    }
    write_nodes(graph, computed, main_);
    return std::move(result_);
  }

 private:
  /// Tensors that share their elements, and small ones that are equal, have equal keys.
  using ConstantKey = std::tuple<ElementType, Extents, std::string>;

  static ConstantKey key_of(const Tensor& tensor) {
    constexpr std::size_t kMaxComparedBytes = 256;
    return {tensor.type(), tensor.shape(),
            tensor.byte_size() <= kMaxComparedBytes
                ? std::string(reinterpret_cast<const char*>(tensor.data()), tensor.byte_size())
                : formatted("{}", static_cast<const void*>(tensor.data()))};
  }

  void add_initializer(const std::string& name, const Tensor& tensor) {
    onnx::TensorProto* initializer = main_.add_initializer();
    initializer->set_name(name);
    result_.tensors.push_back({tensor, initializer});
  }

  const std::string& name_of(const Value* value) {
    const Tensor* tensor = value->constant();
    if (tensor == nullptr) return names_.at(value);
    const auto [entry, is_new] = constant_names_.try_emplace(key_of(*tensor));
    if (is_new) {
      entry->second = tensor_names_.take(wanted_name(*value));
      add_initializer(entry->second, *tensor);
    }
    return entry->second;
  }

  /// An output that no node of this graph yields under that name gets a node of its own.
  void write_nodes(const Graph& graph, const std::vector<GraphOutput>& outputs,
                   onnx::GraphProto& proto) {
    for (const auto& [name, value] : outputs) {
      if (value->producer() != nullptr) names_.try_emplace(value, name);
    }
    for (const Node& node : graph.nodes()) write_node(node, *proto.add_node());
    result_.nodes += graph.nodes().size();
    for (const auto& [name, value] : outputs) {
      if (value->producer() != nullptr && names_.at(value) == name) continue;
      onnx::NodeProto& copy = *proto.add_node();
      copy.set_name(node_names_.take(name));
      copy.add_output(name);
      if (const Tensor* tensor = value->constant()) {
        copy.set_op_type("Constant");
        result_.tensors.push_back(
            {*tensor, add_attribute(copy, "value", Proto::TENSOR).mutable_t()});
      } else {
        copy.set_op_type("Identity");
        copy.add_input(name_of(value));
        ++result_.nodes;
      }
    }
  }

  void write_node(const Node& node, onnx::NodeProto& proto) {
    const NodeForm form = node_form(node, opset_);
    proto.set_name(node_names_.take(node.name().empty() ? form.type : node.name()));
    proto.set_op_type(form.type);
    if (!form.domain.empty()) {
      proto.set_domain(form.domain);
      result_.custom_domains.insert(form.domain);
    }
    for (const Value* input : form.inputs) proto.add_input(input != nullptr ? name_of(input) : "");
    for (const Value* output : node.outputs()) {
      if (!names_.contains(output)) names_[output] = tensor_names_.take(wanted_name(*output));
      proto.add_output(names_.at(output));
    }
    for (std::size_t i = node.output_count(); i < form.least_outputs; ++i) {
      proto.add_output(tensor_names_.take(proto.name() + "_unread"));
    }
    for (const auto& [name, value] : form.attributes) write_attribute(name, value, proto);
    if (node.op().is<Optional>() && form.inputs.empty()) {
      Type held = node.output()->type;
      held.is_optional = false;
      write_type(held, {}, *add_attribute(proto, "type", Proto::TYPE_PROTO).mutable_tp());
    }
    const auto captures =
        std::span(node.inputs()).subspan(node.bodies.empty() ? 0 : form.inputs.size());
    for (std::size_t i = 0; i < node.bodies.size(); ++i) {
      const char* branch = i == If::kThen ? "then_branch" : "else_branch";
      const std::string name = node.op().is<If>() ? branch : "body";
      onnx::GraphProto& body = *add_attribute(proto, name, Proto::GRAPH).mutable_g();
      body.set_name(name);
      write_body(node.bodies[i], captures, body);
    }
  }

  void write_body(const Graph& body, std::span<Value* const> captures, onnx::GraphProto& proto) {
    const std::size_t own_inputs = body.inputs().size() - captures.size();
    for (std::size_t i = 0; i < body.inputs().size(); ++i) {
      const Value* value = body.inputs()[i].value;
      if (i < own_inputs) {
        names_[value] = tensor_names_.take(wanted_name(*value));
        write_port(names_.at(value), value->type, {}, *proto.add_input());
      } else if (value->is_read()) {
        names_.emplace(value, name_of(captures[i - own_inputs]));
      }
    }
    std::vector<GraphOutput> outputs;
    for (const GraphOutput& output : body.outputs()) {
      outputs.push_back({tensor_names_.take(wanted_name(*output.value)), output.value});
      write_port(outputs.back().name, output.value->type, {}, *proto.add_output());
    }
    write_nodes(body, outputs, proto);
  }

  std::int64_t opset_;
  onnx::GraphProto& main_;
  NamePool tensor_names_;
  NamePool node_names_;
  std::unordered_map<const Value*, std::string> names_;
  std::map<ConstantKey, std::string> constant_names_;
  ExportedGraph result_;
};

}  // namespace

ExportedGraph export_graph(const Model& model, std::int64_t opset, bool fix_output_sizes,
                           onnx::GraphProto& proto) {
  return GraphExport(opset, proto).write_main(model, fix_output_sizes);
}

}  // namespace ingot
