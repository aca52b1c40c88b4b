// 3x3 convolution by Winograd's method: vector transforms around one batched oneDNN product.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::winograd {

/// Takes an f32 channels-last FusedConv where that is faster than the direct method.
std::unique_ptr<Kernel> prepare_convolution(const KernelRequest& request);

}  // namespace ingot::winograd
