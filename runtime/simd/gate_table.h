// The tails of the gates of SiLU and GELU, as polynomials on pieces of equal width.
#pragma once

#include <array>
#include <numbers>

#include "ir/ops/fused/epilogue.h"

namespace ingot {

/// With these, each activation is within 6e-7 of its formula, apart from f32's own rounding.
inline constexpr int kSiluDegree = 4;
inline constexpr int kGeluDegree = 3;

/// GELU's tanh form has the gate sigmoid(linear * x + cubic * x^3).
inline constexpr float kGeluLinear =
    2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
inline constexpr float kGeluCubic = 0.044715F * kGeluLinear;

/// Gives gate(-s) for s from 0 to `reach`. The pieces' centres lie evenly between those two, and
/// the last piece is zero.
struct GateTable {
  static constexpr int kPieces = 32;

  float reach;
  /// By the power of s, and then by piece.
  std::array<std::array<float, kPieces>, kSiluDegree + 1> coefficients;
};

const GateTable& silu_table();
const GateTable& gelu_table();
const GateTable& gelu_tanh_table();

}  // namespace ingot
