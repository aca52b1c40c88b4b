// Picks the kernel for one node with exact shapes.
#pragma once

#include "runtime/kernels/kernel.h"
#include "runtime/session.h"

namespace ingot {

struct KernelContext {
  WeightCache& weights;
  KernelChoice choice;
  /// Null means `kernel_table()`.
  const std::vector<KernelEntry>* table = nullptr;
  /// A node that touches fewer elements stays on one thread: starting a team, and fetching what
  /// another core wrote, would cost more than it saves.
  double least_shared_work = 100000;
};

/// The team size in force, or 1 for a node that is too small to gain from it.
int threads_for(const Operator& op, const std::vector<Operand>& inputs, const Types& outputs,
                const KernelContext& context);

/// The first fast kernel that accepts the node, or else its reference kernel.
std::unique_ptr<Kernel> select_kernel(const Operator& op, const std::vector<Operand>& inputs,
                                      const Types& outputs, const KernelContext& context);

}  // namespace ingot
