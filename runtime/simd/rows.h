// Vector operations on contiguous rows, with the instruction set chosen at run time. The output may
// be an input.
#pragma once

#include <cstddef>

#include "ir/ops/fused/epilogue.h"

namespace ingot {

bool is_finite_row(const float* values, std::size_t count);

void activate_row(const Activation& activation, const float* in, float* out, std::size_t count);

/// Raises Invalid for NaN.
void quantize_row(const Quantization& quantization, const float* in, std::uint8_t* out,
                  std::size_t count);
void dequantize_row(const Quantization& quantization, const std::uint8_t* in, float* out,
                    std::size_t count);

}  // namespace ingot
