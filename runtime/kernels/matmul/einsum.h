// Einsum in f32, as a chain of batched matrix products.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Multiplies the operands from left to right, and sums over each label as soon as it may.
std::unique_ptr<Kernel> prepare_einsum(const KernelRequest& request);

}  // namespace ingot
