// The two things that ingot-run does: a run on arrays, and a file's self-test.
#pragma once

#include "apps/console.h"
#include "apps/ingot_run/results.h"

namespace ingot::cli {

struct RunFlags {
  CommonFlags common;
  std::string model;
  std::vector<std::string> inputs;
  std::string output_folder;
  std::string expected_folder;
  Thresholds thresholds;
  bool self_test = false;
};

RunOutcome run_on_arrays(const RunFlags& flags);

/// Raises Invalid if the file has none.
SelfTestOutcome run_stored_self_test(const RunFlags& flags);

}  // namespace ingot::cli
