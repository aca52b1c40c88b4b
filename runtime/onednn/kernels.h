// The oneDNN kernels, for the kernel table.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::onednn {

/// Conv and FusedConv.
std::unique_ptr<Kernel> prepare_convolution(const KernelRequest& request);

/// ConvTranspose, fused or not, and its case of windows that neither overlap nor leave gaps.
std::unique_ptr<Kernel> prepare_deconvolution(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_tiling_deconvolution(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_channels_last_tiling(const KernelRequest& request);

/// MatMul, Gemm, FusedMatMul and FusedBatchMatMul.
std::unique_ptr<Kernel> prepare_matmul(const KernelRequest& request);

/// MatMulInteger on u8 and s8, where the CPU makes that exact.
std::unique_ptr<Kernel> prepare_integer_matmul(const KernelRequest& request);

/// Max and average pooling, fused or not.
std::unique_ptr<Kernel> prepare_pooling(const KernelRequest& request);

/// FusedConv and FusedMatMul. It multiplies 16-bit weights in f32.
std::unique_ptr<Kernel> prepare_fused_layer(const KernelRequest& request);

/// The same with bf16 weights, in bf16.
std::unique_ptr<Kernel> prepare_bf16_layer(const KernelRequest& request);

}  // namespace ingot::onednn
