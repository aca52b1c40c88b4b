// The limits on what a model grows to once its functions are expanded. A few levels of calls can
// multiply a small file beyond any memory. Private to importer/onnx/.
#pragma once

#include "importer/onnx/graph_import.h"

namespace ingot {

/// These raise Unsupported above the limit.
void require_supported_nesting(int depth);
void require_supported_node_count(std::size_t nodes);

/// Follows the calls of the model's own functions without expanding any, so it is quick. What it
/// cannot foresee, such as a subgraph that is passed as an attribute, is counted during the import.
void require_bounded_calls(const onnx::GraphProto& graph, const ModelContext& model);

/// Counts what binding and importing one call will copy, before it does.
void count_expansion(const onnx::FunctionProto& function, const onnx::NodeProto& caller,
                     std::string_view caller_name, ModelContext& model);

}  // namespace ingot
