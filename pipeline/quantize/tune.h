// Returns to float what is not faster in int8 on this CPU. The only step that timing decides.
#pragma once

#include "pipeline/quantize/trials.h"

namespace ingot {

/// The result is at least as fast on the sample as the plan, and as the model in float.
QuantizationPlan tune_plan(QuantizationPlan plan, const Candidates& candidates,
                           const Sample& sample);

/// A node of a fused graph and its time.
struct TimedNode {
  const Node* node;
  double seconds;
};

/// The plan's layers, by their indices, that took longer in `int8` than in `floats`: those of each
/// region that passes u8 along, with its conversions, and then all that did so by themselves.
std::vector<std::vector<std::size_t>> slower_parts(const QuantizationPlan& plan,
                                                   const std::vector<TimedNode>& int8,
                                                   const std::vector<TimedNode>& floats);

}  // namespace ingot
