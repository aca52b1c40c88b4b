// How much each layer harms each output.
#pragma once

#include "pipeline/quantize/trials.h"

namespace ingot {

struct LayerHarm {
  /// Its index in the plan.
  std::size_t layer;
  /// For each output, the noise with this layer alone quantized. The layers' noises roughly add up.
  std::vector<double> noise;
  /// What returning it to float costs in time and size, as a share of what returning all would.
  double cost;
};

/// One entry for each quantized layer, from a run of the first `samples` of the exam for each.
std::vector<LayerHarm> measure_harm(const Candidates& candidates, const QuantizationPlan& plan,
                                    const Exam& exam, std::size_t samples);

/// The sum over the outputs of the layer's noise times the output's weight.
double weighted_harm(const LayerHarm& harm, const std::vector<double>& weights);

/// Most harm for its cost first.
void rank_by_harm(std::vector<LayerHarm>& harms, const std::vector<double>& weights);

/// For each output, the noise of all layers together.
std::vector<double> total_noise(const std::vector<LayerHarm>& harms);

}  // namespace ingot
