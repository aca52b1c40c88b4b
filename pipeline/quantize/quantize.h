// ONNX model to int8 .ingot file or QDQ graph: `optimize_model` with quantization in between.
#pragma once

#include "pipeline/quantize/budget.h"

namespace ingot {

struct QuantizeRequest {
  OptimizeRequest optimize;
  /// Static ranges need samples or profiles. With both, the profiles give the ranges.
  std::filesystem::path data;
  std::vector<std::filesystem::path> profiles;
  StateLinks state;
  std::filesystem::path labels;

  /// Its `ranges` and `excluded` are set from the next three.
  QuantizeOptions options;
  /// By default the first profile's, or RangeRule's.
  std::optional<RangeMethod> method;
  std::optional<double> percentile;
  /// See `select_nodes`.
  std::vector<std::string> exclude;

  Budget budget;
  bool tune = false;
};

/// Where the samples came from on which the result was compared with the original.
enum class ComparedOn { Nothing, Generated, Calibration, HeldOut };

constexpr auto names_of(ComparedOn /*samples*/) {
  return std::to_array<std::string_view>({"nothing", "generated", "calibration", "held-out"});
}

struct QuantizeResult {
  /// Only if the file was written.
  std::optional<OptimizeResult> optimize;
  QuantizeOptions options;
  /// Without the weights. If the budget cannot be met, it is the plan before the search.
  QuantizationPlan plan;
  std::int64_t calibration_samples = 0;
  ComparedOn compared_on = ComparedOn::Nothing;
  Scores scores;
  std::optional<MetricScores> metric;
  /// Of the layers that were quantized when they were ranked. Empty if nothing called for that.
  std::vector<LayerHarm> harms;
  bool meets_budget = true;
  /// Why the budget cannot be met, or the file failed when it was read back.
  std::vector<std::string> failures;
  /// That nothing was quantized, or that an output's fidelity is poor.
  std::vector<std::string> warnings;
};

/// After an error, and if the budget cannot be met, no model has been written.
QuantizeResult quantize_model(const QuantizeRequest& request, const JobContext& context,
                              const Announcement<QuantizeResult>& announce = {});

}  // namespace ingot
