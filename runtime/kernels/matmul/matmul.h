#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::matmul {

/// FusedMatMul with constant weights on Ingot's own product: in f32, and in int8 on CPUs whose best
/// instructions are those of AVX-512 VNNI. One packed copy of the weights serves any number of
/// rows.
std::unique_ptr<Kernel> prepare(const KernelRequest& request);

}  // namespace ingot::matmul
