// The activations that a model stores in 8 bits, and the ranges that it gives them.
#pragma once

#include "ir/graph.h"
#include "ir/ops/fused/epilogue.h"

namespace ingot {

struct StoredTensor {
  /// The codes.
  const Value* value;
  /// What they stand for.
  ValueOrigin origin;
  /// Absent if the range is found at run time. Signed codes count from -128.
  std::optional<Quantization> quantization;
};

/// In the order of the nodes, subgraphs too. Codes that are only moved on appear once, and those
/// with a range for each channel do not appear.
std::vector<StoredTensor> find_stored_tensors(const Graph& graph);

}  // namespace ingot
