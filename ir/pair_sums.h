// The bound under which u8 x s8 products can be added in pairs in 16 bits.
//
// Without VNNI, the fast kernels add two neighbouring products in a saturating 16-bit lane. With
// activations up to 255 that is exact if the pair's weights of either sign sum to at most 128. The
// quantizer shapes weights to this bound, and the runtime checks it before it picks such a kernel.
#pragma once

#include "ir/tensor.h"

namespace ingot {

inline constexpr int kMaxPairSum = 128;

/// Weights seen as [channels, depth, taps] through strides. Kernels sum tap by tap, and within a
/// tap along the depth.
struct WeightLayout {
  /// For the shape [channels, depth, kernel...]. A matrix is a kernel with one tap.
  static WeightLayout channels_first(const Extents& shape);
  /// For a matrix with its output channels along this axis.
  static WeightLayout matrix(const Extents& shape, std::int64_t channel_axis);

  std::int64_t channels;
  std::int64_t depth;
  std::int64_t taps;
  std::int64_t channel_stride;
  std::int64_t depth_stride;

  std::int64_t length() const { return depth * taps; }

  /// The offset of the weight that a channel sums at this step.
  std::int64_t offset(std::int64_t channel, std::int64_t step) const {
    return (channel * channel_stride) + (step % depth * depth_stride) + (step / depth);
  }

  /// Whether some kernel adds this step to the one before it in 16 bits. With an odd depth, kernels
  /// differ in whether a pair spans two taps, so then every step counts.
  bool pairs_with_previous(std::int64_t step) const {
    return step % 2 == 1 || (step > 0 && depth % 2 == 1 && taps > 1);
  }
};

/// The largest magnitude that a pair of the channel's weights sums to, over f32 or s8 weights.
float largest_pair_sum(const Tensor& weights, const WeightLayout& layout, std::int64_t channel);

/// Whether s8 weights keep the bound in every channel.
bool pairs_cannot_saturate(const Tensor& weights, const WeightLayout& layout);

}  // namespace ingot
