// The two things that ingot-run does: a run on arrays, and a file's self-test.
#pragma once

#include "apps/ingot_run/results.h"
#include "base/common_options.h"

namespace ingot::cli {

struct RuntimeRequest {
  using Path = std::filesystem::path;

  Path model = option(model, "model", "", "The .ingot file", {.is_required = true});
  std::map<std::string, Path> inputs = option(inputs, "--input", "NAME=FILE.npy", "Feed one input");
  Path output_folder =
      option(output_folder, "-o,--output", "DIR", "The folder that gets output_K.npy");
  Path expected_folder =
      option(expected_folder, "--expect", "DIR", "Compare with the output_K.npy in this folder");
  bool self_test = option(self_test, "--self-test", "", "Run the test that the file stores");
  Thresholds thresholds;
};

RunOutcome run_on_arrays(const RuntimeRequest& request, const CommonOptions& common);

/// Raises Invalid if the file has none.
SelfTestOutcome run_stored_self_test(const RuntimeRequest& request, const CommonOptions& common);

}  // namespace ingot::cli
