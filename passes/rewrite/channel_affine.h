// Nodes that scale and shift each channel of their data by constants.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// y = x * scale[channel] + shift[channel], with finite numbers.
struct ChannelAffine {
  std::vector<double> scale;
  std::vector<double> shift;

  bool only_shifts() const;
};

/// The value of an f32 constant for each index of `axis` in `shape`, if broadcasting it changes
/// neither the shape nor the value along any other axis.
std::optional<std::vector<double>> per_channel_values(const Value* operand, const Dims& shape,
                                                      std::int64_t axis);

/// What a BatchNormalization, Add, Sub, Mul or Div does to its f32 input `data`, if that is such a
/// function along `axis`.
std::optional<ChannelAffine> channel_affine(const Node& node, const Value* data, std::int64_t axis);

Tensor to_f32_vector(const std::vector<double>& values);

}  // namespace ingot
