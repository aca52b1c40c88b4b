// Operators and forms that an opset lacks, as several nodes that it has. Private to exporter/onnx/.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Uses PyTorch's spellings, which other runtimes know how to fuse. Covers subgraphs, and leaves
/// alone what it cannot write out.
void write_out_for_opset(Graph& graph, std::int64_t opset, std::int64_t source_opset);

}  // namespace ingot
