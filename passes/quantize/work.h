// How the work and the weights of a model are spread over its layers.
#pragma once

#include "passes/quantize/layers.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// Fractions of the sums over all layers.
struct WorkShare {
  double multiply_adds = 0;
  double weights = 0;
};

/// Counts what the samples of the profile made each layer do. Without one, or where it lacks the
/// counts, a batch is 1 and every other dynamic size is 128.
std::vector<WorkShare> work_shares(const Graph& graph, const std::vector<Layer>& layers,
                                   const Profile* profile);

/// The multiply-adds of all layers, over all samples of the profile.
double total_multiply_adds(const Graph& graph, const std::vector<Layer>& layers,
                           const Profile* profile);

}  // namespace ingot
