#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// FitPicture. It reads only the part of a frame that is not cropped away.
std::unique_ptr<Kernel> prepare_fit_picture(const KernelRequest& request);

}  // namespace ingot
