// Writes a plan into its graph, as QuantizeLinear and DequantizeLinear nodes.
#pragma once

#include "passes/quantize/plan.h"
#include "passes/quantize/region.h"

namespace ingot {

/// The graph is the one that the plan was made for, or a copy. It stays standard ONNX.
void apply_plan(Graph& graph, const QuantizationPlan& plan);

/// The values that the plan stores as u8 around these layers, which are one graph's static ones.
std::vector<StoredValue> stored_values(const Graph& graph, const std::vector<Layer>& static_layers,
                                       const QuantizationPlan& plan);

/// Adds a QuantizeLinear and a DequantizeLinear right after the value, and gives their result.
Value* add_rounding(Graph& graph, Value* value, const Quantization& quantization);

}  // namespace ingot
