// The shape of a normalization's scale and bias.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Some neighbouring axes of the data, of fixed sizes, along which the scale may vary.
class ScaleLayout {
 public:
  /// The axes from `axis` on, or axis 1. Absent unless their sizes are positive numbers.
  static std::optional<ScaleLayout> trailing(const Dims& data, std::int64_t axis);
  static std::optional<ScaleLayout> channels(const Dims& data);

  /// `factor` times a constant that is broadcast with the data, at each place of the layout. Null
  /// stands for one. Absent unless they are finite and the constant varies along these axes alone.
  std::optional<std::vector<double>> values(const Value* constant, double factor = 1) const;

  Tensor tensor(const std::vector<double>& values, ElementType type) const;

 private:
  static std::optional<ScaleLayout> of(const Dims& data, std::int64_t first, std::int64_t end);

  Extents sizes_;
  Extents padded_;  ///< With ones for the data's other axes.
};

}  // namespace ingot
