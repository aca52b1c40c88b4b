// Runs a model on the user's samples, and writes its outputs.
#pragma once

#include "pipeline/data/first_run.h"
#include "pipeline/job.h"

namespace ingot {

struct RunResult {
  std::size_t runs = 0;
  /// With the shapes of the last run.
  std::vector<PortSummary> outputs;
};

/// In an .npz file, several samples are joined along the batch or else stacked. In a folder, each
/// of several gets a `test_data_set_N`. Nothing is written unless every sample ran.
RunResult run_model(const RunRequest& request, const JobContext& context);

}  // namespace ingot
