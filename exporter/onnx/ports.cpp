#include "exporter/onnx/ports.h"

#include "ir/dim_labels.h"
#include "ir/source_facts.h"

namespace ingot {
namespace {

void clear_sizes(onnx::TypeProto& type) {
  if (type.has_optional_type()) clear_sizes(*type.mutable_optional_type()->mutable_elem_type());
  if (type.has_sequence_type()) clear_sizes(*type.mutable_sequence_type()->mutable_elem_type());
  if (!type.tensor_type().has_shape()) return;
  for (auto& dim : *type.mutable_tensor_type()->mutable_shape()->mutable_dim()) {
    dim.clear_dim_value();
  }
}

}  // namespace

void write_type(const Type& type, std::span<const std::string> labels, onnx::TypeProto& proto) {
  onnx::TypeProto* inner = &proto;
  if (type.is_optional) inner = inner->mutable_optional_type()->mutable_elem_type();
  if (type.is_sequence) inner = inner->mutable_sequence_type()->mutable_elem_type();
  onnx::TypeProto::Tensor& tensor = *inner->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(type.element));
  if (!type.shape) return;
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (std::size_t axis = 0; axis < type.shape->size(); ++axis) {
    onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
    if ((*type.shape)[axis].is_number()) {
      dim.set_dim_value((*type.shape)[axis].number());
    } else if (axis < labels.size() && !labels[axis].empty()) {
      dim.set_dim_param(labels[axis]);
    }
  }
}

void write_port(const std::string& name, const Type& type, std::span<const std::string> labels,
                onnx::ValueInfoProto& proto) {
  proto.set_name(name);
  write_type(type, labels, *proto.mutable_type());
}

void write_output_port(const Model& model, const GraphOutput& output, bool fix_sizes,
                       onnx::ValueInfoProto& proto) {
  Type type = output.value->type;
  std::optional<DeclaredShape> declared = declared_shape(model, output.name);
  if (declared && !type.shape) type.shape = declared->dims;
  if (declared && declared->dims.size() != type.shape->size()) declared.reset();
  std::vector<std::string> labels;
  for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
    Dim& dim = (*type.shape)[axis];
    std::string& label = labels.emplace_back(declared ? declared->labels[axis] : "");
    if (!label.empty()) {
      if (!fix_sizes) dim = Dim();
    } else if (declared && dim.is_unknown()) {
      dim = declared->dims[axis];
    } else if (dim.symbol_name()) {
      label = input_label(model.graph, dim);
    }
  }
  write_port(output.name, type, labels, proto);
}

void leave_sizes_open(onnx::GraphProto& graph) {
  for (onnx::ValueInfoProto& output : *graph.mutable_output()) clear_sizes(*output.mutable_type());
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (!attribute.has_g()) continue;
      onnx::GraphProto& body = *attribute.mutable_g();
      for (onnx::ValueInfoProto& input : *body.mutable_input()) clear_sizes(*input.mutable_type());
      leave_sizes_open(body);
    }
  }
}

}  // namespace ingot
