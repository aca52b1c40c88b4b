// Matrix products for recurrent layers, which are often so small that only overhead counts.
//
// The weights lie in panels. A panel holds `panel_lanes()` neighbouring columns of the result, and
// stores their weights side by side for each step along the depth.
#pragma once

#include <cstdint>

namespace ingot {

/// The number of floats in this CPU's vectors.
std::int64_t panel_lanes();

/// result = input * weights + bias. Every row of the result and the bias hold whole panels.
struct PanelProduct {
  const float* input;  ///< The rows start `input_stride` apart.
  std::int64_t input_stride;
  std::int64_t rows;
  std::int64_t depth;
  const float* weights;
  const float* bias;
  float* result;  ///< The rows start `result_stride` apart.
  std::int64_t result_stride;
  /// If these are set they stand in for the weights: codes in the same layout, which are widened
  /// as they are read, and a scale for each column.
  const std::int8_t* codes = nullptr;
  const float* scales = nullptr;
};

/// Computes the columns of the panels [first, last), on the calling thread.
void multiply_panels(const PanelProduct& product, std::int64_t first, std::int64_t last);

}  // namespace ingot
