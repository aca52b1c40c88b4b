// Pooling one axis at a time, for the windows that oneDNN has no fast kernel for.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Takes dilations, Lp norms with a p of 1 or 2, and averages that count padding in ceil mode.
std::unique_ptr<Kernel> prepare_separable_pooling(const KernelRequest& request);

}  // namespace ingot
