// Matrix products. One packed copy of constant weights serves any number of rows.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::matmul {

/// FusedMatMul. It takes int8 only on CPUs whose best instructions for that are VNNI's.
std::unique_ptr<Kernel> prepare(const KernelRequest& request);

/// FusedWeightsOnlyMatMul. It keeps no f32 copy of the weights.
std::unique_ptr<Kernel> prepare_weights_only(const KernelRequest& request);

/// MatMul and FusedBatchMatMul of any two inputs. It packs the right side in each run.
std::unique_ptr<Kernel> prepare_batched(const KernelRequest& request);

}  // namespace ingot::matmul
