// Ingot's own pooling.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// A FusedPool that takes a maximum and nothing more, or a global average.
std::unique_ptr<Kernel> prepare_channels_last_pooling(const KernelRequest& request);

/// One axis at a time, for the windows that oneDNN has no fast kernel for. Takes dilations, Lp
/// norms with a p of 1 or 2, and averages that count padding in ceil mode.
std::unique_ptr<Kernel> prepare_separable_pooling(const KernelRequest& request);

}  // namespace ingot
