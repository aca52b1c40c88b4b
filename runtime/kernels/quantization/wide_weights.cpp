#include "runtime/kernels/quantization/wide_weights.h"

#include "ir/strided_copy.h"
#include "runtime/kernels/quantization/wide_loops.h"

namespace ingot {

WideWeights::WideWeights(const WeightMatrix& matrix, std::span<const std::int32_t> zero_points,
                         std::int64_t groups, bool depthwise)
    : padded_channels_(ceil_divide(matrix.channels / groups, panel_width()) * panel_width()),
      padded_depth_(matrix.depth + (matrix.depth % 2)),
      values_(Tensor::zeros(ElementType::I16,
                            depthwise ? Extents{matrix.depth, matrix.channels, 2}
                                      : Extents{groups, padded_channels_, padded_depth_})) {
  std::int16_t* values = values_.mutable_values<std::int16_t>().data();
  const std::int64_t width = panel_width();
  const std::int64_t group_channels = matrix.channels / groups;
  for (std::int64_t channel = 0; channel < matrix.channels; ++channel) {
    const Codes codes = matrix.codes + (channel * matrix.channel_stride);
    const int zero_point = zero_points[zero_points.size() == 1 ? 0 : channel];
    const std::int64_t place =
        (channel / group_channels * padded_channels_) + (channel % group_channels);
    const std::int64_t start = ((place - (place % width)) * padded_depth_) + (2 * (place % width));
    for (std::int64_t k = 0; k < matrix.depth; ++k) {
      const std::int64_t index = depthwise ? 2 * ((k * matrix.channels) + channel)
                                           : start + ((k - (k % 2)) * width) + (k % 2);
      values[index] = static_cast<std::int16_t>(codes[k * matrix.depth_stride] - zero_point);
    }
  }
}

WideWeights WideWeights::of_convolution(const Tensor& weights,
                                        std::span<const std::int32_t> zero_points,
                                        std::int64_t groups) {
  const Tensor ordered = transposed(weights, to_channels_last(weights.rank()));
  const std::int64_t channels = weights.shape()[0];
  const std::int64_t depth = weights.size() / channels;
  return {{Codes::of(ordered), channels, depth, depth, 1},
          zero_points,
          groups,
          is_depthwise(weights.shape(), groups)};
}

}  // namespace ingot
