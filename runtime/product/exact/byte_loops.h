// The vector loops that ready bytes for a product, and the one for depthwise layers.
#pragma once

#include "runtime/product/exact/codes.h"
#include "runtime/product/panels.h"

namespace ingot::integer {

/// Bytes less their zero point fit 9 bits, so a pair of their products cannot saturate.
void widen_codes(Codes codes, int zero_point, std::int64_t count, std::int16_t* words);

/// `safe_pairs_in_run` of packed s8 weights, but at most `pairs`.
int longest_safe_run(const gemm::Panels& panels, int pairs);

/// The larger of the sum of the positive weights and that of the negative ones' magnitudes.
std::int64_t larger_signed_total(std::span<const std::int8_t> weights);

/// sums[c] is the sum of data[t][c] * weights[t][c] over the taps.
void multiply_depthwise(const std::int16_t* data, const std::int16_t* weights, std::int64_t taps,
                        std::int64_t channels, std::int32_t* sums);

}  // namespace ingot::integer
