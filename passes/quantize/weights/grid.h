// The integers that weights may become, and the scale that suits them.
#pragma once

#include <cstdint>
#include <span>

namespace ingot {

/// Codes without a zero point.
struct Grid {
  int largest = INT8_MAX;
  /// The pairs in a run that has to keep the bound of ir/partial_sums.h. 0 for no bound.
  int pairs = 0;
  /// Any two neighbours keep the bound too, as kernels differ in how they pair an odd depth.
  bool bounds_neighbours = false;
  /// The code below -largest is used too, so the sign of a scale says which side gets it.
  bool has_spare_code = false;

  int lowest() const { return -largest - (has_spare_code ? 1 : 0); }
};

/// The scale with the least expected squared error, from rounding and from shrinking the weights
/// that do not fit. `importance` weighs each error. The weights' magnitudes are at most 1.
float best_scale(std::span<const float> weights, std::span<const float> importance,
                 const Grid& grid);

/// The same for a short block and few codes, where it pays to try how the weights really round.
float best_block_scale(std::span<const float> weights, std::span<const float> importance,
                       const Grid& grid);

}  // namespace ingot
