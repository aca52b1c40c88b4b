// The fast kernels of Resize, which serve any set of resized axes and so any layout.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Nearest for every element type, and linear and cubic for f32.
std::unique_ptr<Kernel> prepare_resize(const KernelRequest& request);

}  // namespace ingot
