// What Ingot's own convolution kernels ask of a node, and what they all read from it.
#pragma once

#include "ir/ops/fused/layers.h"
#include "runtime/kernels/bands/image_kernel.h"

namespace ingot::convolution {

/// Declines a FusedConv unless it is channels-last with one or two spatial axes, its weights and
/// their parameters are constant, their zero points are zero, and a Finish can do its epilogue.
std::optional<ImageLayer> describe_layer(const KernelRequest& request);

/// The bias, or zeros, in whole vectors.
Tensor padded_bias(const KernelRequest& request);

/// In int8, what one step of each map's sums is worth, in whole vectors.
Tensor padded_scales(const KernelRequest& request);

}  // namespace ingot::convolution
