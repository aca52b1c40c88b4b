// Kernels that fold f32 tensors along axes. They carry NaN as the reference kernels do.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::reduction {

/// The Reduce operators, over any axes that are the same in every run.
std::unique_ptr<Kernel> prepare_reduce(const KernelRequest& request);

/// ArgMax and ArgMin that select the first of equal values.
std::unique_ptr<Kernel> prepare_arg_extreme(const KernelRequest& request);

/// Softmax and LogSoftmax along any axis. A line that is all -inf gives NaN.
std::unique_ptr<Kernel> prepare_softmax(const KernelRequest& request);

/// CumSum along an axis that is the same in every run.
std::unique_ptr<Kernel> prepare_running_sum(const KernelRequest& request);

std::unique_ptr<Kernel> prepare_lp_normalization(const KernelRequest& request);

}  // namespace ingot::reduction
