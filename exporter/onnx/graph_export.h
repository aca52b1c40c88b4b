// A graph as ONNX's GraphProto: names, nodes and subgraphs. Private to exporter/onnx/.
#pragma once

#include <onnx/onnx_pb.h>

#include "ir/graph.h"

namespace ingot {

/// A constant and its message, which has at most a name so far.
struct PendingTensor {
  Tensor tensor;
  onnx::TensorProto* proto;
};

struct ExportedGraph {
  std::vector<PendingTensor> tensors;
  std::set<std::string> custom_domains;
  /// With those of subgraphs, and Constant nodes aside.
  std::size_t nodes = 0;
};

/// Every constant becomes one initializer of the main graph, however many subgraphs read it.
ExportedGraph export_graph(const Model& model, std::int64_t opset, bool fix_output_sizes,
                           onnx::GraphProto& proto);

}  // namespace ingot
