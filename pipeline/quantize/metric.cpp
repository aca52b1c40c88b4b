#include "pipeline/quantize/metric.h"

#include <cmath>

namespace ingot {

MetricExam::MetricExam(const Metric& metric, const Model& original, const Candidates& candidates)
    : metric_(metric), candidates_(candidates), original_(metric.score(clone(original))) {
  require(std::isfinite(original_), "the metric must be finite, but is {} for the original",
          original_);
}

MetricScores MetricExam::scores(const QuantizationPlan& plan) {
  std::vector<std::pair<Arithmetic, bool>> rungs;
  for (const LayerPlan& layer : plan.layers)
    rungs.emplace_back(layer.arithmetic, layer.has_sixteen_bits);
  auto known = known_.find(rungs);
  if (known == known_.end()) {
    known = known_.emplace(rungs, metric_.score(candidates_.compile(plan))).first;
  }
  return {original_, known->second};
}

std::optional<std::string> metric_failure(const Metric& metric, const MetricScores& scores) {
  // A drop that is equal to its limit, as from 0.93 to 0.92, must not miss it by rounding.
  constexpr double kRounding = 1e-12;
  const auto [original, candidate] = scores;
  if (!metric.max_drop) return std::nullopt;
  if (!std::isfinite(candidate)) return formatted("the metric is {}", candidate);
  if (original - candidate <= *metric.max_drop + (kRounding * std::abs(original))) {
    return std::nullopt;
  }
  return formatted("the metric drops from {:g} to {:g}, by more than {:g}", original, candidate,
                   *metric.max_drop);
}

}  // namespace ingot
