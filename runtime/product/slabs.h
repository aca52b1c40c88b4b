// Memory for packed weights. A large model's many matrices are each smaller than a huge page, and
// reading them through small pages takes a third longer in a virtual machine.
#pragma once

#include "ir/tensor.h"

namespace ingot::gemm {

/// So many uninitialized floats. Those of a middling size share huge pages, which go when all
/// their tensors have.
Tensor words_in_slab(std::int64_t count);

}  // namespace ingot::gemm
