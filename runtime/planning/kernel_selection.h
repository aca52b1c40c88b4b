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
  /// A node that touches fewer elements stays on one thread, and each further one needs half as
  /// many: otherwise handing out work, and fetching what another core wrote, cost more than they
  /// save.
  double least_shared_work = 100000;
};

/// As many of the team as the node gains from.
int threads_for(const Operator& op, const std::vector<Operand>& inputs, const Types& outputs,
                const KernelContext& context);

/// The first fast kernel that accepts the node, or else its reference kernel.
std::unique_ptr<Kernel> select_kernel(const Operator& op, const std::vector<Operand>& inputs,
                                      const Types& outputs, const KernelContext& context);

}  // namespace ingot
