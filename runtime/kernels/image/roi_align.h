#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// RoiAlign that averages, where its regions are enough to repay a transposed copy of the images.
std::unique_ptr<Kernel> prepare_roi_align(const KernelRequest& request);

}  // namespace ingot
