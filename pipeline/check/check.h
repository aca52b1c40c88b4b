// The quick comparison with which `optimize` ends. docs/tolerances.md says what counts as
// different.
#pragma once

#include "pipeline/data/dataset.h"
#include "pipeline/job.h"

namespace ingot {

enum class CheckStatus { Skipped, Passed, Unchecked, Failed };

constexpr auto names_of(CheckStatus /*status*/) {
  return std::to_array<std::string_view>({"skipped", "passed", "unchecked", "failed"});
}

struct CheckResult {
  CheckStatus status = CheckStatus::Skipped;
  /// The samples on which the models agreed.
  std::size_t samples = 0;
  /// How they differ, or why they could not be compared.
  std::vector<std::string> findings;
  /// The one on which they differ, with its state, if it is safe to run again.
  std::optional<Sample> failed_sample;
};

/// Both models must have the same inputs and outputs, in one order. Inputs are generated if the
/// request has no data; data that the original refuses is an error.
CheckResult check_against_original(const Model& original, const Model& candidate,
                                   const CompileRequest& request, const JobContext& context);

/// The same, but both run on the same kernels: for a model and what was read back from its file.
CheckResult check_copy(const Model& model, const Model& copy, const CompileRequest& request,
                       const JobContext& context);

}  // namespace ingot
