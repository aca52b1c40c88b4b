// What an ONNX file says beside its graph, kept in the model's metadata for the way back to ONNX.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Keys that start with this are Ingot's own; all others are the file's `metadata_props`.
inline constexpr std::string_view kOwnKeyPrefix = "ingot.";

/// Followed by the name of a field of ONNX's ModelProto, or by "graph." and one of its GraphProto.
inline constexpr std::string_view kSourceFieldKey = "ingot.source.";

/// The default domain is the empty one.
void record_source_opset(Model& model, std::string_view domain, std::int64_t opset);
std::optional<std::int64_t> source_opset(const Model& model, std::string_view domain = {});

/// An output's shape as the file has it. It is only a hint: real files get it wrong.
struct DeclaredShape {
  Dims dims;  ///< Numbers, or unknown.
  std::vector<std::string> labels;
};

void record_declared_shape(Model& model, std::string_view output, const DeclaredShape& shape);
std::optional<DeclaredShape> declared_shape(const Model& model, std::string_view output);

}  // namespace ingot
