// Calibration. Samples stream through, so memory does not grow with their number.
#pragma once

#include "passes/quantize/options.h"
#include "passes/quantize/statistics/profile.h"
#include "pipeline/optimize.h"
#include "pipeline/quantize/samples.h"

namespace ingot {

struct Calibration {
  /// A tensor that no sample reached has no entry.
  Profile profile;
  std::int64_t samples = 0;
  /// How the ranges follow from the statistics.
  RangeRule rule;
  /// How pictures became tensors.
  ImageRecipe image_recipe;
};

/// Measures each tensor that quantizing the model may need. The model is simplified, and went
/// through `prepare_layers`.
Calibration calibrate(Model& model, const SampleList& samples, const RangeRule& rule,
                      const JobContext& context);

struct CalibrateResult {
  std::int64_t samples = 0;
  std::size_t tensors = 0;
  /// The tensors that no sample reached.
  std::vector<std::string> unreached;
};

/// Writes a profile for `quantize_model`.
CalibrateResult calibrate_model(const CalibrateRequest& request, const JobContext& context);

/// Raises Invalid for a percentile that would cut half of the values or more.
void check_rule(const RangeRule& rule);

/// The rule with the user's choices, checked.
RangeRule rule_with(RangeRule rule, const RangeOptions& options);

}  // namespace ingot
