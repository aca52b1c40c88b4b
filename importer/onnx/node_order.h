// ONNX wants nodes in an order in which they can run, but some exporters write any.
#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

namespace ingot {

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// Indices of the nodes in the file's order, but with each after the producers of what it or its
/// subgraphs read. Raises Invalid for a cycle.
std::vector<int> execution_order(const NodeProtos& nodes);

}  // namespace ingot
