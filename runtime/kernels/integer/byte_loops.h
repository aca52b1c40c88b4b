// The vector loops that ready bytes for a product, and the one for depthwise layers.
#pragma once

#include "runtime/kernels/quantization/codes.h"

namespace ingot::integer {

/// Bytes less their zero point fit 9 bits, so a pair of their products cannot saturate.
void widen_codes(Codes codes, int zero_point, std::int64_t count, std::int16_t* words);

/// Returns `safe_pairs_in_run` of one panel of s8 weights, and writes each channel's total.
int survey_panel(const std::byte* panel, std::int64_t steps, std::int32_t* totals);

/// The larger of the sum of the positive weights and that of the negative ones' magnitudes.
std::int64_t larger_signed_total(std::span<const std::int8_t> weights);

/// sums[c] is the sum of data[t][c] * weights[t][c] over the taps.
void multiply_depthwise(const std::int16_t* data, const std::int16_t* weights, std::int64_t taps,
                        std::int64_t channels, std::int32_t* sums);

}  // namespace ingot::integer
