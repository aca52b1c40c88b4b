// Moves as little of a plan up the ladder as its aim needs.
#pragma once

#include "pipeline/quantize/aim.h"
#include "pipeline/quantize/harm.h"

namespace ingot {

/// What plans are tried with.
struct Search {
  const Candidates& candidates;
  const Exams& exams;
  std::optional<MetricExam>& metric;
};

struct Choice {
  QuantizationPlan plan;
  /// The plan's. Without outputs if there are no samples.
  Trial trial;
  /// Of the layers of the plan before it climbed. Empty if nothing called for them.
  std::vector<LayerHarm> harms;
  bool meets_budget = true;
};

Trial try_plan(const QuantizationPlan& plan, const Search& search);

/// If the aim has a budget that no quantized layer allows, the plan stays as it is.
Choice reach_aim(QuantizationPlan plan, const Aim& aim, const Search& search);

}  // namespace ingot
