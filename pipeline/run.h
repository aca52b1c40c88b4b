// Runs a model on the user's samples, and writes its outputs.
#pragma once

#include "pipeline/data/first_run.h"
#include "pipeline/job.h"

namespace ingot {

struct RunRequest {
  std::filesystem::path model;
  /// May be empty for a model that needs no input.
  DataOptions data;
  /// An .npz file, in which several samples are joined along the batch or else stacked. Any other
  /// name is a folder that gets `output_K.pb`, in `test_data_set_N` if there are several samples.
  std::filesystem::path output;
};

struct RunResult {
  std::size_t runs = 0;
  /// With the shapes of the last run.
  std::vector<PortSummary> outputs;
};

/// Nothing is written unless every sample ran.
RunResult run_model(const RunRequest& request, const JobContext& context);

}  // namespace ingot
