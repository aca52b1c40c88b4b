// The steps of importing a model that come before its nodes. Private to importer/onnx/.
#pragma once

#include "base/files.h"
#include "importer/onnx/graph_import.h"

namespace ingot {

/// Raises Invalid unless the file holds a model with a graph.
/// Refuses a file from its size if it is too large to be an ONNX model.
SharedBytes read_onnx_file(const std::filesystem::path& path);

onnx::ModelProto parse_model(const SharedBytes& file);

/// Reads the opsets, and points the context to the model's functions.
Site read_declarations(const onnx::ModelProto& proto, ModelContext& context);

/// Defines the main graph's inputs and initializers.
void import_sources(onnx::GraphProto& proto, Scope& scope, ModelContext& context);

}  // namespace ingot
