#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// FusedConvTranspose as convolutions: always in int8, where their kernels prove from the weights
/// that the sums are exact, and in f32 where that is faster.
std::unique_ptr<Kernel> prepare_phased_conv_transpose(const KernelRequest& request);

}  // namespace ingot
