#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

std::unique_ptr<Kernel> prepare_attention(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_rotary(const KernelRequest& request);

}  // namespace ingot
