// For kernels that are right only on finite data, such as those that multiply what lies beside a
// window by a weight of zero.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Runs `for_finite` if the f32 input 0 holds no NaN or infinity. Otherwise it runs `for_any`, or
/// without one the reference kernel.
std::unique_ptr<Kernel> guard_for_finite_data(const KernelRequest& request,
                                              std::unique_ptr<Kernel> for_finite,
                                              std::unique_ptr<Kernel> for_any = nullptr);

}  // namespace ingot
