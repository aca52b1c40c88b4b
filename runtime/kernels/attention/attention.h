#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

std::unique_ptr<Kernel> prepare_attention(const KernelRequest& request);

}  // namespace ingot
