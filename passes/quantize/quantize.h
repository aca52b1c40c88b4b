// Static int8: adds QuantizeLinear and DequantizeLinear pairs to a simplified graph.
#pragma once

#include <set>

#include "ir/graph.h"
#include "passes/quantize/profile.h"

namespace ingot {

/// The original tensors (`Value::origin.tensor`) whose ranges `quantize` needs. They are f32, and
/// are node outputs or the graph's inputs.
std::set<std::string> tensors_to_calibrate(const Graph& graph);

struct FloatLayer {
  std::string name;
  std::string reason;
};

/// Counts convolutions and matrix products with weights.
struct QuantizeReport {
  std::size_t int8_layers = 0;
  std::vector<FloatLayer> float_layers;
};

/// A layer whose input the profile lacks stays float.
QuantizeReport quantize(Graph& graph, const Profile& profile);

}  // namespace ingot
