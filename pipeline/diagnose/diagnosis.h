// What is added to a verdict: the error of each layer, and the culprit of a difference.
#pragma once

#include "pipeline/diagnose/blame/blame.h"
#include "pipeline/diagnose/clipping.h"
#include "pipeline/diagnose/layers/layer_errors.h"
#include "pipeline/optimize.h"
#include "pipeline/verify/verify.h"

namespace ingot {

/// Each part is there if it was asked for.
struct Diagnosis {
  /// Of an int8 model that was verified on data.
  std::vector<Clipping> clipped;
  /// Also missing if the models could not be compared at all.
  std::optional<LayerErrors> layers;
  std::optional<Blame> blame;
};

struct VerifyOutcome : VerifyResult {
  Diagnosis diagnosis;
};

struct OptimizeOutcome : OptimizeResult {
  /// For a failed check. It has no reproducer, since nothing is written.
  std::optional<Blame> blame;
};

/// Nothing unless the check has failed on a sample that can run again.
std::optional<Blame> blame_failed_check(const OptimizeRequest& request, const Compiled& compiled,
                                        const JobContext& context);

/// Raises, before any work is done, what is wrong with this part of the request.
void check_diagnosis_request(const VerifyRequest& request);

/// `result` is the verdict for the request.
Diagnosis diagnose(const VerifyRequest& request, const VerifyResult& result,
                   const JobContext& context);

}  // namespace ingot
