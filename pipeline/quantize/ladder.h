// The ladder that a harmful layer climbs: from int8 to int16, and from there to f32.
#pragma once

#include "pipeline/quantize/harm.h"

namespace ingot {

/// One layer goes up one rung.
struct Climb {
  std::size_t layer;
  bool to_float;
  /// For each output, the share of all layers' noise that this takes away.
  std::vector<double> relief;
  /// In time and size, as a share of what f32 throughout would cost.
  double cost;
};

/// Every step that the plan's layers can take, best for its cost first. `weights` say how much
/// each output's noise matters.
std::vector<Climb> ladder_for(const QuantizationPlan& plan, const std::vector<LayerHarm>& harms,
                              const std::vector<double>& weights);

QuantizationPlan climbed(QuantizationPlan plan, std::span<const Climb> steps,
                         const std::string& reason);

double cost_of(std::span<const Climb> steps);

/// Each output's excess after the steps `to`, if it is `excess` after the steps `from`.
std::vector<double> predicted_excess(std::vector<double> excess, std::span<const Climb> from,
                                     std::span<const Climb> to);

}  // namespace ingot
