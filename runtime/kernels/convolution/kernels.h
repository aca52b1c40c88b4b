// Ingot's own kernels for channels-last images. All are BandKernels.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::convolution {

/// A FusedConv without groups, as one matrix product that reads the windows where they lie.
std::unique_ptr<Kernel> prepare_direct(const KernelRequest& request);

}  // namespace ingot::convolution
