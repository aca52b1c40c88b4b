// Ingot's own kernels for channels-last images.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::convolution {

/// A FusedConv without groups, as one matrix product that reads the windows where they lie.
std::unique_ptr<Kernel> prepare_direct(const KernelRequest& request);

/// A FusedConv that filters each channel by itself, 3x3 or five pixels wide.
std::unique_ptr<Kernel> prepare_depthwise(const KernelRequest& request);

}  // namespace ingot::convolution
