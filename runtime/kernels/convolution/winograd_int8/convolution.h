// 3x3 convolution by Winograd's F(4x4, 3x3) in integers: a quarter of the multiplications, on i16,
// and exactly the same sums.
#pragma once

#include "ir/ops/fused/layers.h"
#include "runtime/kernels/quantization/node_sums.h"

namespace ingot::integer {

/// Null unless the weights prove that the sums fit, and it is the fastest way on this CPU. That can
/// depend on the direct product, which is asked once for each tensor of weights.
std::unique_ptr<NodeSums> winograd_sums(const FusedConv& op, const KernelRequest& request,
                                        const std::function<int()>& direct_pairs_in_run);

}  // namespace ingot::integer
