#include "importer/onnx/protos.h"

#include <climits>

namespace ingot {
namespace {

/// Old exporters leave the type out, so the field that is set decides.
onnx::AttributeProto::AttributeType kind_of(const onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  if (proto.has_i()) return Proto::INT;
  if (proto.has_f()) return Proto::FLOAT;
  if (proto.has_s()) return Proto::STRING;
  if (proto.has_t()) return Proto::TENSOR;
  if (proto.has_g()) return Proto::GRAPH;
  if (proto.ints_size() > 0) return Proto::INTS;
  if (proto.floats_size() > 0) return Proto::FLOATS;
  if (proto.strings_size() > 0) return Proto::STRINGS;
  return proto.type();
}

}  // namespace

void visit_nested(const onnx::NodeProto& node,
                  const std::function<void(const onnx::NodeProto&)>& visit) {
  visit(node);
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    for (const onnx::NodeProto& inner : attribute.g().node()) visit_nested(inner, visit);
  }
}

bool parse(const SharedBytes& file, google::protobuf::MessageLite& message) {
  return file.bytes.size() <= INT_MAX && message.ParseFromString(file.text());
}

std::optional<Attribute> read_attribute(const onnx::AttributeProto& proto,
                                        const std::filesystem::path& folder) {
  using Proto = onnx::AttributeProto;
  switch (kind_of(proto)) {
    case Proto::INT:
      return proto.i();
    case Proto::FLOAT:
      return proto.f();
    case Proto::STRING:
      return proto.s();
    case Proto::INTS:
      return std::vector<std::int64_t>(proto.ints().begin(), proto.ints().end());
    case Proto::FLOATS:
      return std::vector<float>(proto.floats().begin(), proto.floats().end());
    case Proto::STRINGS:
      return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    case Proto::TENSOR: {
      onnx::TensorProto copy = proto.t();
      return take_tensor(copy, folder);
    }
    case Proto::SPARSE_TENSOR: {
      onnx::SparseTensorProto copy = proto.sparse_tensor();
      return take_sparse_tensor(copy, folder);
    }
    case Proto::GRAPH:
    case Proto::TYPE_PROTO:
      return std::nullopt;
    default:
      unsupported("the attribute {} has a type that is not supported", quote(proto.name()));
  }
}

Dims read_shape(const onnx::TensorShapeProto& proto, std::vector<std::string>* labels) {
  Dims dims;
  for (const auto& dim : proto.dim()) {
    const bool fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    dims.push_back(fixed ? Dim(dim.dim_value()) : Dim());
    if (labels != nullptr) labels->push_back(dim.dim_param());
  }
  return dims;
}

Type read_type(const onnx::TypeProto& proto, std::vector<std::string>* labels) {
  Type type;
  const onnx::TypeProto* inner = &proto;
  type.is_optional = inner->has_optional_type();
  if (type.is_optional) inner = &inner->optional_type().elem_type();
  type.is_sequence = inner->has_sequence_type();
  if (type.is_sequence) inner = &inner->sequence_type().elem_type();
  require(inner->value_case() != onnx::TypeProto::VALUE_NOT_SET, "it has no type");
  if (!inner->has_tensor_type()) {
    unsupported("only tensors, sequences of tensors and optionals of these are supported");
  }
  type.element = element_type_from_number(inner->tensor_type().elem_type());
  if (inner->tensor_type().has_shape())
    type.shape = read_shape(inner->tensor_type().shape(), labels);
  return type;
}

onnx::TypeProto write_type(const Type& type) {
  onnx::TypeProto proto;
  onnx::TypeProto* inner = &proto;
  if (type.is_optional) inner = inner->mutable_optional_type()->mutable_elem_type();
  if (type.is_sequence) inner = inner->mutable_sequence_type()->mutable_elem_type();
  inner->mutable_tensor_type()->set_elem_type(static_cast<int>(type.element));
  if (!type.shape) return proto;
  onnx::TensorShapeProto* shape = inner->mutable_tensor_type()->mutable_shape();
  for (const Dim& dim : *type.shape) {
    onnx::TensorShapeProto::Dimension* size = shape->add_dim();
    if (dim.is_number()) size->set_dim_value(dim.number());
  }
  return proto;
}

}  // namespace ingot
