// The types that a graph declares for its inputs and outputs. Private to exporter/onnx/.
#pragma once

#include <onnx/onnx_pb.h>

#include "ir/graph.h"

namespace ingot {

/// A dimension that is no number gets its label, if it has one.
void write_type(const Type& type, std::span<const std::string> labels, onnx::TypeProto& proto);

void write_port(const std::string& name, const Type& type, std::span<const std::string> labels,
                onnx::ValueInfoProto& proto);

/// Declares what the source did, except where inference contradicts it or knows more.
void write_output_port(const Model& model, const GraphOutput& output, bool fix_sizes,
                       onnx::ValueInfoProto& proto);

/// Takes the numbers out of the shapes of outputs, and of subgraphs' inputs. Ranks and labels stay.
void leave_sizes_open(onnx::GraphProto& graph);

}  // namespace ingot
