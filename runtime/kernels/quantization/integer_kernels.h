// The kernels that multiply bytes exactly on every CPU.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::integer {

/// MatMulInteger, QLinearMatMul, ConvInteger and QLinearConv.
std::unique_ptr<Kernel> prepare_onnx_operator(const KernelRequest& request);

/// The int8 forms of FusedConv and FusedMatMul, whatever their weights.
std::unique_ptr<Kernel> prepare_layer(const KernelRequest& request);

/// The same, but only where it is faster than oneDNN on this CPU.
std::unique_ptr<Kernel> prepare_faster_layer(const KernelRequest& request);

}  // namespace ingot::integer
