// Picks the one sample on which a culprit is sought.
#pragma once

#include "compare/verdict.h"
#include "pipeline/diagnose/layers/layer_errors.h"

namespace ingot {

struct SampleSearch {
  StateLinks state;
  Thresholds thresholds;
  KernelChoice original_kernels = KernelChoice::LibraryOnly;
};

/// One that fails clearly, or else the one with the lowest SQNR. It holds the original's state, and
/// only one row of a batch where that fails too.
Sample find_failing_sample(const Model& original, const Model& candidate,
                           const SampleSeries& samples, const SampleSearch& search,
                           const JobContext& context);

}  // namespace ingot
