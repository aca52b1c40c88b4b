// Vector kernels for the normalizations, in f32.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// LayerNormalization and RMSNormalization whose scale and bias span just the normalized axes.
std::unique_ptr<Kernel> prepare_layer_normalization(const KernelRequest& request);

/// Whether the scale and any bias, inputs 1 and 2, span just the axes of `shape` from `axis` on.
bool scales_span_rows(const KernelRequest& request, Extents shape, std::int64_t axis);

/// Their fused forms, under the same condition.
std::unique_ptr<Kernel> prepare_fused_normalization(const KernelRequest& request);

std::unique_ptr<Kernel> prepare_row_quantization(const KernelRequest& request);

/// GroupNormalization and InstanceNormalization.
std::unique_ptr<Kernel> prepare_group_normalization(const KernelRequest& request);

/// On channels-last data.
std::unique_ptr<Kernel> prepare_group_statistics(const KernelRequest& request);

/// BatchNormalization, except in training mode.
std::unique_ptr<Kernel> prepare_batch_normalization(const KernelRequest& request);

/// LRN whose divisor is certain to be positive.
std::unique_ptr<Kernel> prepare_lrn(const KernelRequest& request);

}  // namespace ingot
