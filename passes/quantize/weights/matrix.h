// Weights as a matrix: one row for each scale, and along it the steps of the kernels' sum.
#pragma once

#include "passes/quantize/layers.h"

namespace ingot {

struct WeightMatrix {
  /// f32 [rows, taps * depth]. A row goes tap by tap, and within a tap along the depth.
  Tensor values;
  std::int64_t depth = 0;
  /// The rows fall into this many equal groups, each of which meets `depth` channels of its own.
  std::int64_t groups = 1;

  static WeightMatrix of(const Layer& layer, std::size_t slot);

  std::int64_t rows() const { return values.shape()[0]; }
  std::int64_t length() const { return values.shape()[1]; }
  std::int64_t taps() const { return length() / depth; }
  std::int64_t group_of(std::int64_t row) const { return row / (rows() / groups); }
  std::span<const float> row(std::int64_t index) const {
    return values.values<float>().subspan(index * length(), length());
  }

  /// At most `count` rows, evenly spread and ascending.
  std::vector<std::int64_t> some_rows(std::int64_t count) const;
};

/// A matrix of any type, back in the shape of the weights in this slot.
Tensor in_weight_shape(const Tensor& matrix, const Layer& layer, std::size_t slot);

}  // namespace ingot
