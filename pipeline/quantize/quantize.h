// ONNX model to int8 .ingot file or QDQ graph: `optimize_model` with quantization in between.
#pragma once

#include "pipeline/quantize/budget.h"
#include "pipeline/quantize/calibrate.h"
#include "pipeline/quantize/harm.h"
#include "pipeline/quantize/timing.h"

namespace ingot {

/// Where the samples came from on which the result was compared with the original.
enum class ComparedOn { Nothing, Generated, Calibration, HeldOut };

constexpr auto names_of(ComparedOn /*samples*/) {
  return std::to_array<std::string_view>({"nothing", "generated", "calibration", "held-out"});
}

struct QuantizeResult {
  /// Only if the file was written.
  std::optional<OptimizeResult> optimize;
  QuantizeOptions options;
  Budget budget;
  /// Without the weights. If the budget cannot be met, it is the plan before the search.
  QuantizationPlan plan;
  std::int64_t calibration_samples = 0;
  ComparedOn compared_on = ComparedOn::Nothing;
  Scores scores;
  std::optional<MetricScores> metric;
  /// On the first sample, if there is one.
  std::optional<Timing> timing;
  /// Of the layers before any climbed. Empty if nothing called for that.
  std::vector<LayerHarm> harms;
  bool meets_budget = true;
  /// Why the budget cannot be met, or the file failed when it was read back.
  std::vector<std::string> failures;
  /// That nothing was quantized, or that an output's fidelity is poor.
  std::vector<std::string> warnings;
};

struct Quantized {
  QuantizeResult result;
  /// What was written, or would have been.
  Model model;
  std::optional<Calibration> calibration;
  /// Its `commit` puts the file in place. Null if the result has failures.
  std::unique_ptr<StagedOutput> file;
};

Quantized quantize_model(const QuantizeRequest& request, const JobContext& context);

/// What must not be overwritten.
JobInputs inputs_of(const QuantizeRequest& request);

}  // namespace ingot
