#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// ConvTranspose and FusedConvTranspose as convolutions, whose int8 kernels prove from the weights
/// that the sums are exact.
std::unique_ptr<Kernel> prepare_phased_conv_transpose(const KernelRequest& request);

/// The same for a FusedConvTranspose, but in f32 only where that is faster than oneDNN.
std::unique_ptr<Kernel> prepare_faster_conv_transpose(const KernelRequest& request);

}  // namespace ingot
