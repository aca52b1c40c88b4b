// Picks the kernel for one node with exact shapes.
#pragma once

#include "runtime/kernels/kernel.h"
#include "runtime/session.h"

namespace ingot {

struct KernelContext {
  WeightCache& weights;
  KernelChoice choice;
};

/// The first fast kernel that accepts the node, or else its reference kernel.
std::unique_ptr<Kernel> select_kernel(const Operator& op, const std::vector<Operand>& inputs,
                                      const Types& outputs, const KernelContext& context);

}  // namespace ingot
