// The bounds under which u8 x s8 products can be added in 16 bits.
//
// Without VNNI, the fast kernels add two neighbouring products in a 16-bit lane, and may add
// several such pairs before they widen. The weights that meet in a lane are a run. With activations
// up to 255 the sum is exact if the run's weights of either sign add up to at most 128. The
// quantizer shapes weights to this bound, and the runtime checks it before it picks such a kernel.
#pragma once

#include "ir/tensor.h"

namespace ingot {

inline constexpr int kMaxRunSum = 128;
/// A run holds 1, 2, 4 or 8 pairs.
inline constexpr int kMostPairsInRun = 8;

/// Which run a step of a channel's sum belongs to. Each block of `4 * pairs` steps holds two runs:
/// the steps 0 and 1 modulo 4, and the steps 2 and 3.
constexpr std::int64_t run_of(std::int64_t step, int pairs) {
  return (step / (std::int64_t{4} * pairs) * 2) + (step / 2 % 2);
}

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

/// Whether every pair of s8 weights keeps the bound, as oneDNN needs without VNNI.
bool pairs_cannot_saturate(const Tensor& weights, const WeightLayout& layout);

/// The most pairs that a run of these s8 weights can hold within the bound. 0 if not even one.
int safe_pairs_in_run(const Tensor& weights, const WeightLayout& layout);

}  // namespace ingot
