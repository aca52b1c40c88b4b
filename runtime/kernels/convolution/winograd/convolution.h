// 3x3 convolution by Winograd's method, in blocks of tiles that stay in the cache from the input's
// transform to the epilogue.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::winograd {

/// Takes an f32 channels-last FusedConv where that is faster than the direct method.
std::unique_ptr<Kernel> prepare_convolution(const KernelRequest& request);

}  // namespace ingot::winograd
