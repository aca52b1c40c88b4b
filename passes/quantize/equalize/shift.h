// Centres the channels that sit far from zero. A range always holds zero, so their offset would
// take the steps that their variation needs. The layers that read them get it back in their bias.
#pragma once

#include "passes/quantize/layers.h"
#include "passes/quantize/options.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// The graph computes the same as before, up to rounding. Returns the new tensors, whose entries in
/// the profile follow from the old ones and have no histogram.
std::set<std::string> shift_channels(Graph& graph, Profile& profile,
                                     const QuantizeOptions& options);

}  // namespace ingot
