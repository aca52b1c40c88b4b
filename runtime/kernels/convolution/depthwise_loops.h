// The loops of depthwise convolution.
#pragma once

#include "runtime/kernels/bands/image_kernel.h"
#include "runtime/product/panels.h"

namespace ingot::convolution {

/// A few rows of output. Arrays with a value for each channel hold whole vectors.
struct DepthwiseRows {
  const ImageLayer* layer;
  /// The input rows from the first window's top to the last one's bottom.
  const std::byte* const* input;
  /// A row that may be skipped, or null.
  const std::byte* zeros;
  std::int64_t count;
  /// Panels of one vector, whose depth is the taps. They are f32 in int8 too, where f32 holds the
  /// sums exactly.
  const float* weights;
  const float* start;
  /// Set in int8: they turn the sums into real values.
  const float* scales;
  const float* shifts;
  float padding;
  gemm::Place place;
  /// The channels that each output channel reads. The weights' depth lists them outermost.
  int group_width;
};

/// For horizontal strides of 1 and 2, without dilation.
void convolve_3x3(const DepthwiseRows& rows);

/// For kernels of any height and of 3, 5 or 7 columns. Only five columns without dilation may have
/// a horizontal stride, of 2. With dilation, no operand of the epilogue may vary by pixel. It also
/// takes f32 groups that divide a vector, with 3 columns at a stride of 1 or 2.
void convolve_in_strips(const DepthwiseRows& rows);

}  // namespace ingot::convolution
