// The kernel for broadcasting arithmetic, comparisons, logic, Where and functions of one input.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::elementwise {

/// The operators that it takes for inputs of this type: f32, i32, i64 or bool.
std::vector<std::string_view> operators_for(ElementType type);

/// Its kernels carry NaN and infinities as the reference kernels do.
std::unique_ptr<Kernel> prepare(const KernelRequest& request);

}  // namespace ingot::elementwise
