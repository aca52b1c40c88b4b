// Writes a plan into its graph, as QuantizeLinear and DequantizeLinear nodes.
#pragma once

#include "passes/quantize/plan.h"

namespace ingot {

/// The graph is the one that the plan was made for, or a copy. It stays standard ONNX.
void apply_plan(Graph& graph, const QuantizationPlan& plan);

}  // namespace ingot
