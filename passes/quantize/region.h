// Decides which layers of one graph run in int8, and which values are stored as u8.
//
// A layer's data is always u8. Between two int8 layers, so are the inputs of poolings and the
// operands of adds that no layer's epilogue takes. Anything else reads f32, which its producer then
// writes directly.
#pragma once

#include "passes/quantize/quantize.h"
#include "passes/quantize/weights.h"

namespace ingot {

struct Int8Layer {
  Node* node;
  WeightUse weights;
};

struct StoredValue {
  Value* value;
  /// The readers that get the u8 form. Others keep the f32 one.
  std::vector<Use> readers;
  /// The tensor whose range it takes: its own, or that of the stored value it selects from.
  std::string range_of;
};

struct Region {
  std::vector<Int8Layer> layers;
  std::vector<FloatLayer> float_layers;
  std::vector<StoredValue> values;
};

/// `has_range` says for which original tensors calibration has, or will have, a range.
Region find_region(const Graph& graph, const std::function<bool(const std::string&)>& has_range);

}  // namespace ingot
