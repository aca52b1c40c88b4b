// One pass over a tile that does the usual steps of an int8 layer's epilogue in registers.
#pragma once

#include <limits>

#include "ir/ops/fused/epilogue.h"
#include "runtime/kernels/integer/tile.h"

namespace ingot::integer {

/// The steps happen in the order of the fields, and a null pointer leaves one out. All pointers are
/// for the tile's first row and channel.
struct OutputPass {
  std::int64_t row_count;
  std::int64_t channel_count;
  /// i32 sums if there are scales, and otherwise f32.
  Rows<const float> values;
  const float* scales = nullptr;
  const float* biases = nullptr;  ///< Needed with the scales.
  const float* channel_factors = nullptr;
  const float* row_factors = nullptr;
  const float* channel_terms = nullptr;
  Rows<const float> real_residual;
  Rows<const std::uint8_t> residual;
  Quantization residual_quantization;
  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();
  /// One of the two is set. It may be the memory of the values or of a residual.
  Rows<float> real_target;
  Rows<std::uint8_t> target;
  Quantization target_quantization;
  /// A NaN could reach `target`.
  bool refuses_nan = false;
};

void run_output_pass(const OutputPass& pass);

}  // namespace ingot::integer
