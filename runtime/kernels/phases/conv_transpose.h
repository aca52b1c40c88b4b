#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// The int8 form of FusedConvTranspose. It runs as int8 convolutions, whose kernels prove from the
/// weights that their sums are exact.
std::unique_ptr<Kernel> prepare_phased_conv_transpose(const KernelRequest& request);

}  // namespace ingot
