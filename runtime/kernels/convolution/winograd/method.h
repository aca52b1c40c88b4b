// Whether and how a layer runs by Winograd's method, from a count of its instructions and bytes.
#pragma once

#include "runtime/kernels/bands/image_kernel.h"

namespace ingot::winograd {

inline constexpr std::int64_t kLargestBlock = 54;

struct Method {
  /// The output is cut into tiles that are numbered image by image and row by row.
  std::int64_t tiles_down;
  std::int64_t tiles_across;
  std::int64_t tiles;
  /// Whether the weights are transformed in every run, or once and kept at four times their size.
  bool reads_taps;
  /// The most tiles that are worked on together. Their points stay in the second-level cache.
  std::int64_t block;
};

/// Nothing unless the window is 3x3 without stride or dilation, and the direct method is slower.
std::optional<Method> choose_method(const ImageLayer& layer, bool is_int16);

}  // namespace ingot::winograd
