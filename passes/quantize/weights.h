// Weights as symmetric s8, with a scale for each output channel.
#pragma once

#include "ir/graph.h"
#include "ir/partial_sums.h"

namespace ingot {

/// How a layer sums its weights.
struct WeightUse {
  std::int64_t channel_axis;
  /// False for a depthwise convolution, whose kernels add no pairs in 16 bits.
  bool sums_pairs;

  WeightLayout layout(const Extents& shape) const {
    return shape.size() == 2 ? WeightLayout::matrix(shape, channel_axis)
                             : WeightLayout::channels_first(shape);
  }

  auto operator<=>(const WeightUse&) const = default;
};

struct QuantizedWeights {
  Tensor values;
  Tensor scales;
};

/// For finite f32 weights. The result keeps the bound of ir/partial_sums.h, so it runs exactly on
/// the fast kernels of every x86 CPU.
QuantizedWeights quantize_weights(const Tensor& weights, const WeightUse& use);

}  // namespace ingot
