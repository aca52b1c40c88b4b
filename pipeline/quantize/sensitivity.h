// How much each layer harms each output, and the layers that are not worth their harm.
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

/// What is returned to float although the user set no budget.
struct FallbackPolicy {
  /// Nothing, for outputs at or above this SQNR.
  double good_decibels;
  /// Of the multiply-adds. Only a layer that ruins an output by itself may take it lower.
  double least_int8_share;
  /// A layer's share of the noise has to be this many times its share of the cost.
  double least_bargain;
};

/// Above 30 dB, quantization seldom changes a decision that was not a near tie.
inline constexpr FallbackPolicy kUsualFallback{30, 0.9, 4};
/// Errors that are fed back build up over longer streams than calibration saw.
inline constexpr FallbackPolicy kStreamFallback{36, 0, 0.5};

/// Whether an output is poor enough to look for layers that cause much of it.
bool wants_fallback(const Scores& scores, const FallbackPolicy& policy);

/// The layers that do far more harm than good. `scores` are the plan's. One layer at least stays
/// quantized.
std::vector<std::size_t> layers_to_fall_back(const QuantizationPlan& plan, const Scores& scores,
                                             std::vector<LayerHarm> harms,
                                             const FallbackPolicy& policy);

}  // namespace ingot
