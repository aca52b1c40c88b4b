// Finds the fast kernel that makes a graph fail, by handing its nodes to the reference kernels.
#pragma once

#include "pipeline/diagnose/blame/oracle.h"
#include "pipeline/job.h"

namespace ingot {

struct KernelFault {
  std::string kernel;
  /// Where it is most wrong.
  const Node* node = nullptr;
  /// Of that node against its reference kernel. Nothing if its inputs could not be seen.
  std::optional<double> sqnr_db;
};

/// The oracle must reject the graph under these options, which must run. Nothing if it does so on
/// reference kernels too.
std::optional<KernelFault> find_faulty_kernel(const Graph& graph, const Oracle& oracle,
                                              const SessionOptions& options,
                                              const Progress& progress);

}  // namespace ingot
