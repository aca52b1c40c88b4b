// The vector loops of linear and cubic Resize, with the instruction set chosen at run time.
#pragma once

#include "ir/ops/vision/resize_taps.h"

namespace ingot {

/// The weighted sum of these rows of the input, where a row has `length` elements.
void blend_rows(const float* input, std::int64_t length, std::span<const std::int64_t> rows,
                const float* weights, float* out);

/// Resamples the first axis of a row [size, inner] that has fewer than 2^31 elements.
struct RowFilter {
  /// `apply` may read this many floats beyond its input: one vector of the widest kind.
  static constexpr std::int64_t kPadding = kTensorAlignment / sizeof(float);

  RowFilter(const AxisTaps& taps, std::int64_t inner_size);
  void apply(const float* in, float* out) const;

  std::int64_t width;
  std::int64_t output_size;
  std::int64_t inner;

  /// Long runs of `inner` elements are blended whole, by tables [output_size, width].
  std::vector<std::int64_t> runs;
  /// Otherwise every output element has its own taps, in tables [width, `stride`].
  std::vector<std::int32_t> elements;
  std::int64_t stride = 0;
  std::vector<float> weights;

  /// The first input element that each vector of `elements` reads. Empty unless each vector's lie
  /// so close together that one load and a shuffle can take the place of a gather.
  std::vector<std::int32_t> windows;
};

}  // namespace ingot
