// Bilinear GridSample of f32 images, as deformable attention and optical flow use it.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Takes padding with zeros or with the border.
std::unique_ptr<Kernel> prepare_grid_sample(const KernelRequest& request);

}  // namespace ingot
