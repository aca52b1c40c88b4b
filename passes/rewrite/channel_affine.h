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

/// The weights of a convolution or of a product of matrices: axis 0 lists all channels of one side,
/// and axis 1 a group's of the other.
struct WeightChannels {
  bool lists_outputs;
  std::int64_t group = 1;

  /// Calls `visit(input channel, output channel, offset, count)` for each run of weights.
  template <class Visit>
  void for_each_run(const Extents& shape, const Visit& visit) const {
    const AxisSplit split(shape, 1);
    for (std::int64_t row = 0; row < split.outer; ++row) {
      const std::int64_t first = row / (split.outer / group) * split.size;
      for (std::int64_t column = 0; column < split.size; ++column) {
        visit(lists_outputs ? first + column : row, lists_outputs ? row : first + column,
              ((row * split.size) + column) * split.inner, split.inner);
      }
    }
  }

  /// The f32 weights, each multiplied by `gain` and by its input's or its output's factor.
  Tensor scaled(const Tensor& weights, std::span<const double> factors, bool by_input,
                double gain = 1) const;
};

Tensor to_f32_vector(const std::vector<double>& values);

}  // namespace ingot
