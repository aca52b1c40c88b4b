// How much each layer harms each output, from one model and a bounded number of runs.
//
// That model computes every layer both in float and as planned. Each run measures all layers' own
// errors, and lets those of a few neighbours through, which shows how much of them the outputs get.
#pragma once

#include "pipeline/quantize/aim.h"
#include "pipeline/quantize/exams.h"

namespace ingot {

struct LayerHarm {
  /// Its index in the plan.
  std::size_t layer;
  /// For each output, its part of the plan's noise.
  std::vector<double> noise;
};

/// An output that is far worse on the held-out samples, as when one of them outgrows a range. The
/// layers that harm that sample look harmless on all others, so they are ranked on it.
std::optional<std::size_t> output_with_odd_sample(const Trial& trial);

/// `more` is for some of the same layers.
void add_harms(std::vector<LayerHarm>& harms, const std::vector<LayerHarm>& more);

/// Whether the work allows a run for each quantized layer, at the least.
bool is_quick_to_rank(const QuantizationPlan& plan, const Workload& workload);

/// One entry for each quantized layer. `trial` is the plan's.
std::vector<LayerHarm> measure_harm(const Candidates& candidates, const QuantizationPlan& plan,
                                    const Exams& exams, const Trial& trial);

}  // namespace ingot
