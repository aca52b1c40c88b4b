// The windows that oneDNN can be trusted with.
#pragma once

#include "ir/ops/convolution/window.h"

namespace ingot::onednn {

/// Whether no stride, dilation or padding goes far beyond the input. oneDNN holds their products
/// with other sizes in 32 bits, and writes out code for each tap that falls in the padding.
inline bool stays_near_input(const Geometry& geometry) {
  constexpr std::int64_t kMargin = 1024;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    const std::int64_t farthest = std::max({geometry.strides[axis], geometry.dilations[axis],
                                            geometry.pads_begin[axis], geometry.pads_end[axis]});
    if (farthest > geometry.input[axis] + kMargin) return false;
  }
  return true;
}

}  // namespace ingot::onednn
