// Resize as one table for each axis, which the reference kernel and the fast kernels both apply.
#pragma once

#include "ir/ops/vision/resize.h"

namespace ingot {

/// Output position p of the axis is the sum, over k in [p * width, (p + 1) * width), of
/// `weights[k]` times the input at `indices[k]`. Every index lies inside the input.
struct AxisTaps {
  std::int64_t axis = 0;
  std::int64_t input_size = 0;
  std::int64_t output_size = 0;
  std::int64_t width = 1;
  std::vector<std::int64_t> indices;
  std::vector<double> weights;
  /// The output positions that take the extrapolation value instead.
  std::vector<std::int64_t> outside;
};

/// The tables of those axes that change, in the same order. No axis may be empty.
std::vector<AxisTaps> resize_taps(const Resize& op, const std::vector<ResizedAxis>& axes);

/// Writes the value at every position of the output that is outside along some axis.
void fill_outside(const std::vector<AxisTaps>& tables, float value, Tensor& output);

}  // namespace ingot
