// The layers that return to float although the user set no budget.
#pragma once

#include "pipeline/quantize/sensitivity.h"

namespace ingot {

struct FallbackPolicy {
  /// An output at or above this SQNR asks for nothing.
  double good_decibels;
  /// Of the multiply-adds. Only a layer that ruins an output by itself may take it lower.
  double least_int8_share;
  /// A layer's share of the noise has to be this many times its share of the cost.
  double least_bargain;
};

/// For a plan of which nothing has fallen back yet.
FallbackPolicy fallback_policy(const QuantizationPlan& plan, bool carries_state);

/// Whether an output is poor enough to look for layers that cause much of it.
bool wants_fallback(const Scores& scores, const FallbackPolicy& policy);

/// The layers that do far more harm than good. `scores` are the plan's. One layer at least stays
/// quantized, and one in int8 if any is.
std::vector<std::size_t> layers_to_fall_back(const QuantizationPlan& plan, const Scores& scores,
                                             std::vector<LayerHarm> harms,
                                             const FallbackPolicy& policy);

}  // namespace ingot
