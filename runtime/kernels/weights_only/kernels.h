// The kernels that compute in f32 from quantized weights, and keep no f32 copy of them.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::weights_only {

std::unique_ptr<Kernel> prepare_matmul(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_embedding(const KernelRequest& request);

}  // namespace ingot::weights_only
