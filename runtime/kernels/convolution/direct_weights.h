// The weights of a direct convolution, in the order in which its windows are read.
#pragma once

#include "runtime/kernels/bands/image_kernel.h"
#include "runtime/product/weights.h"

namespace ingot::convolution {

/// How a window falls into runs: the taps of one row of the kernel lie side by side, unless it is
/// dilated, has groups, or each pixel has a scale. Weights of zero fill each run up to whole words,
/// or to whole pairs of them.
struct WindowRuns {
  /// With groups, a run is the `slice` of a pixel's channels that one panel reads.
  WindowRuns(const ImageLayer& layer, ElementType weights,
             std::optional<std::int64_t> slice = std::nullopt);

  std::int64_t taps;
  std::int64_t count;
  bool is_paired;
  std::int64_t words;  ///< Of the data.
  bool overshoots;
};

struct DirectWeights {
  WindowRuns runs;
  gemm::Weights usual;
  Tensor totals;  ///< Of each map, in int8.
  /// If pairs overshoot: a zero weight would take in a NaN or infinity from beside the window.
  std::optional<gemm::Weights> unpaired;
  /// With groups: the first channel that each panel reads.
  std::vector<std::int64_t> first_channels;
  /// A panel reads channels of other groups than a map's own, and gives them weights of zero.
  bool mixes_groups = false;
};

/// Null for int16 weights that could overflow a sum.
std::shared_ptr<const DirectWeights> direct_weights(const ImageLayer& layer,
                                                    const KernelRequest& request);

/// The same for a layer with groups. It multiplies 16-bit weights in f32.
std::shared_ptr<const DirectWeights> grouped_weights(const ImageLayer& layer,
                                                     const KernelRequest& request);

}  // namespace ingot::convolution
