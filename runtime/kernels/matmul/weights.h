// The weights of a FusedMatMul, packed once for any number of rows.
#pragma once

#include "ir/ops/fused/layers.h"
#include "runtime/kernels/gemm/panels.h"
#include "runtime/kernels/kernel.h"

namespace ingot::matmul {

struct Weights {
  gemm::Panels panels;
  std::vector<std::int32_t> sums;  ///< Of each channel, in int8.
};

/// The weights must be constant. In int8 their depth must be whole words, and the CPU have VNNI.
std::shared_ptr<const Weights> packed_weights(const FusedMatMul& op, const KernelRequest& request);

}  // namespace ingot::matmul
