// The kernels that convert between types, and those that multiply bytes exactly on every CPU.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

std::unique_ptr<Kernel> prepare_cast(const KernelRequest& request);

/// QuantizeLinear and DequantizeLinear, between f32 and integers of up to 8 bits.
std::unique_ptr<Kernel> prepare_linear_quantization(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_dynamic_quantization(const KernelRequest& request);

/// MatMulInteger, QLinearMatMul, ConvInteger and QLinearConv.
std::unique_ptr<Kernel> prepare_widening_product(const KernelRequest& request);

/// The int8 forms of FusedConv and FusedMatMul, whatever their weights.
std::unique_ptr<Kernel> prepare_widening_layer(const KernelRequest& request);

}  // namespace ingot
