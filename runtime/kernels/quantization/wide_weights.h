// Weights less their zero points, in 16 bits and in the order that wide_loops.h reads.
#pragma once

#include "runtime/kernels/quantization/codes.h"

namespace ingot {

/// A matrix of codes [channels, depth] in any layout.
struct WeightMatrix {
  Codes codes;
  std::int64_t channels;
  std::int64_t depth;
  std::int64_t channel_stride;
  std::int64_t depth_stride;
};

class WideWeights {
 public:
  /// There is one zero point, or one for each channel. The channels divide into the groups.
  /// `depthwise` says that each group has one input and one output channel.
  WideWeights(const WeightMatrix& matrix, std::span<const std::int32_t> zero_points,
              std::int64_t groups, bool depthwise);

  /// For convolution weights in ONNX's layout. Their depth runs over taps first, then channels.
  static WideWeights of_convolution(const Tensor& weights,
                                    std::span<const std::int32_t> zero_points, std::int64_t groups);

  /// The panels of a group, from one of its channels that starts a panel.
  const std::int16_t* panels(std::int64_t group, std::int64_t channel) const {
    return all() + (((group * padded_channels_) + channel) * padded_depth_);
  }
  const std::int16_t* all() const { return values_.bits<std::int16_t>().data(); }

 private:
  std::int64_t padded_channels_;  ///< In each group.
  std::int64_t padded_depth_;
  Tensor values_;
};

/// Whether a convolution with weights of this shape takes the depthwise loop.
inline bool is_depthwise(const Extents& weights, std::int64_t groups) {
  return groups > 1 && weights[0] == groups && weights[1] == 1;
}

}  // namespace ingot
