// Whether one of oneDNN's int8 kernels gives exact sums. Some add pairs of products in 16 bits,
// even on a CPU with VNNI, and saturate.
#pragma once

#include "runtime/onednn/layer.h"

namespace ingot::onednn {

/// Null unless the constant weights are too small to saturate, or a trial shows that the kernel
/// does not. While the result is kept, it serves the plans of other shapes.
std::shared_ptr<const bool> proof_of_exactness(const LayerProblem& problem,
                                               const KernelRequest& request,
                                               const dnnl::primitive_desc& descriptor);

}  // namespace ingot::onednn
