// The filters with which Resize and GridSample weigh the neighbours of a point.
#pragma once

#include <array>
#include <cmath>
#include <string_view>

namespace ingot {

enum class Interpolation { Nearest, Linear, Cubic };

constexpr auto names_of(Interpolation /*mode*/) {
  return std::to_array<std::string_view>({"nearest", "linear", "cubic"});
}

/// PyTorch's choice of the cubic filter's free coefficient, and ONNX's default.
inline constexpr float kDefaultCubicCoefficient = -0.75F;

/// The distance from which a linear or cubic filter is zero.
constexpr int filter_radius(Interpolation mode) { return mode == Interpolation::Cubic ? 2 : 1; }

/// The triangle, or Keys' cubic convolution filter with the coefficient `a`.
inline double filter_weight(Interpolation mode, double distance, double a) {
  const double x = std::abs(distance);
  if (x >= filter_radius(mode)) return 0;
  if (mode != Interpolation::Cubic) return 1 - x;
  return x <= 1 ? ((((a + 2) * x) - (a + 3)) * x * x) + 1 : a * (x - 1) * (x - 2) * (x - 2);
}

}  // namespace ingot
