// ONNX's protobuf messages as Ingot's values. Private to importer/onnx/.
//
// The `take_` functions move large data out of the message in place of copying it. `folder` is
// where external data is looked up.
#pragma once

#include <onnx/onnx_pb.h>

#include <functional>

#include "base/files.h"
#include "ir/attribute.h"
#include "ir/type.h"

namespace ingot {

/// Calls `visit` for the node and for every node in its subgraphs.
void visit_nested(const onnx::NodeProto& node,
                  const std::function<void(const onnx::NodeProto&)>& visit);

bool parse(const SharedBytes& file, google::protobuf::MessageLite& message);

Tensor take_tensor(onnx::TensorProto& proto, const std::filesystem::path& folder);
Tensor take_sparse_tensor(onnx::SparseTensorProto& proto, const std::filesystem::path& folder);

/// Nothing for a subgraph or a type, which are no operator's fields.
std::optional<Attribute> read_attribute(const onnx::AttributeProto& proto,
                                        const std::filesystem::path& folder);

/// Dynamic dimensions are unknown in the result, and `labels` gets each dimension's name.
Dims read_shape(const onnx::TensorShapeProto& proto, std::vector<std::string>* labels);
Type read_type(const onnx::TypeProto& proto, std::vector<std::string>* labels = nullptr);
onnx::TypeProto write_type(const Type& type);

}  // namespace ingot
