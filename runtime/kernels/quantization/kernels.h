// The kernels that convert between types.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

std::unique_ptr<Kernel> prepare_cast(const KernelRequest& request);

/// QuantizeLinear and DequantizeLinear, between f32 and integers of up to 8 bits.
std::unique_ptr<Kernel> prepare_linear_quantization(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_dynamic_quantization(const KernelRequest& request);

}  // namespace ingot
