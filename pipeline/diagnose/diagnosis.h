// What `verify` adds on request: the error of each layer, and the culprit of a difference.
#pragma once

#include "passes/stages.h"
#include "pipeline/diagnose/blame/blame.h"
#include "pipeline/diagnose/layer_errors.h"

namespace ingot {

struct VerifyRequest;
struct VerifyResult;

struct DiagnosisRequest {
  bool per_layer = false;
  bool blame = false;
  /// A new or empty folder. By default one in the working directory, named after the model.
  std::filesystem::path reproducer;
  /// The one with which the model was optimized, if any.
  PassWrapper pass_wrapper;
};

/// Each part is there if it was asked for.
struct Diagnosis {
  /// Also missing if the models could not be compared at all.
  std::optional<LayerErrors> layers;
  std::optional<Blame> blame;
};

/// Raises, before any work is done, what is wrong with this part of the request.
void check_diagnosis_request(const VerifyRequest& request);

/// `result` is the verdict for the request.
Diagnosis diagnose(const VerifyRequest& request, const VerifyResult& result,
                   const JobContext& context);

}  // namespace ingot
