// f16 and bf16 to and from f32, as branch-free loops that the compiler vectorizes.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// Fills an f32 tensor from an f16 or bf16 tensor of the same size.
void decode_half_floats(const Tensor& source, Tensor& target);

/// The reverse, rounding to nearest even.
void encode_half_floats(const Tensor& source, Tensor& target);

}  // namespace ingot
