#include "pipeline/quantize/advice.h"

namespace ingot {
namespace {

std::string flag_to_try(const QuantizeRequest& request, const QuantizeResult& result) {
  const QuantizeOptions& options = result.options;
  if (request.data.source.empty())
    return "generated inputs can mislead, so give real samples with --data";
  if (options.has_sixteen_bits()) return "--min-sqnr 40 keeps the most harmful layers in float";
  if (options.mode == QuantizeMode::WeightsInt4) return "try --weights-only int8, or --min-sqnr 25";
  if (!options.per_channel) return "try it without --per-tensor, or --min-sqnr 25";
  if (!options.skipped.empty()) return "try it without --fast and --skip, or --min-sqnr 25";
  return "--min-sqnr 25 moves the most harmful layers to int16; check too that the samples are "
         "typical and preprocessed as in training";
}

std::string why_nothing_is_quantized(const QuantizeRequest& request, const QuantizeResult& result) {
  const QuantizationPlan& plan = result.plan;
  if (plan.layers.empty())
    return "the model has no layer with weights, so `ingot optimize` does as much";
  if (!result.harms.empty() && !request.tune)
    return "even one quantized layer would harm the outputs too much";
  if (request.tune) return "leave out --tune to get a smaller file";
  if (!request.exclude.empty()) return "try a narrower --exclude";
  if (request.precision != Precision::Int8) return "the summary gives each layer's reason";
  const auto is_unreached = [](const LayerPlan& layer) { return layer.needs_samples; };
  return std::ranges::any_of(plan.layers, is_unreached)
             ? "try other samples, or --dynamic, which needs none"
             : "if its weights are inputs, --set freezes them; otherwise use `ingot optimize`";
}

}  // namespace

std::string basis_of(const QuantizeResult& result) {
  const std::string calibration =
      result.calibration_samples > 0
          ? "Calibrated on " + counted(result.calibration_samples, "sample")
          : "Not calibrated";
  const bool needs_none = result.options.has_sixteen_bits();
  const std::int64_t rows = result.scores.rows;
  const auto compared = [&](std::string_view noun, std::string_view remark = "") {
    return formatted("{} with the original on {}{}.",
                     needs_none ? "Compared" : calibration + ", and compared", counted(rows, noun),
                     remark);
  };
  switch (result.compared_on) {
    case ComparedOn::Generated:
      return compared("generated sample", ", which tell little");
    case ComparedOn::Calibration:
      return compared("sample", " of the data");
    case ComparedOn::HeldOut:
      return compared("held-out sample");
    default:
      return needs_none ? "Not compared with the original."
                        : calibration + ", and not compared with the original.";
  }
}

std::vector<std::string> warnings_for(const QuantizeRequest& request,
                                      const QuantizeResult& result) {
  std::vector<std::string> warnings;
  if (result.plan.quantized_layers() == 0) {
    warnings.push_back("no layer was quantized, so the model is no smaller and no faster; " +
                       why_nothing_is_quantized(request, result));
  }
  for (const OutputScore& output : result.scores.outputs) {
    const auto& [name, fidelity, failures] = output.verdict;
    // The user has said what is good enough.
    if (failures.empty() || result.budget.replaces_standard(output)) continue;
    warnings.push_back(formatted("the output {} has poor fidelity: {}; {}", quote(name),
                                 join(failures, "; "), flag_to_try(request, result)));
  }
  return warnings;
}

std::vector<std::string> explain_missed_budget(const QuantizeResult& result) {
  const Budget& budget = result.budget;
  std::vector<std::string> failures;
  for (const OutputScore& output : result.scores.outputs) {
    for (const std::string& failure : budget.failures(output)) {
      failures.push_back(formatted("output {}: {}", quote(output.verdict.name), failure));
    }
  }
  if (const auto failure =
          result.metric ? metric_failure(budget.metric, *result.metric) : std::nullopt) {
    failures.push_back(*failure);
  }
  failures.emplace_back(
      result.plan.quantized_layers() == 0
          ? "the budget cannot be met, as no layer can be quantized"
          : "the budget cannot be met, even with a single layer quantized; loosen "
            "it, or use `ingot optimize` for a float model");
  return failures;
}

}  // namespace ingot
