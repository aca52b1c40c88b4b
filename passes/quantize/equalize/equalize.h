// Evens out the channels of the tensors that are quantized, so that a few large ones do not take
// all the steps. Each channel is multiplied by a factor, and the weights that read it are divided
// by it.
//
// Where the factors can go into the weights that produce the tensor, this is cross-layer
// equalization (Nagel et al., 2019), and costs nothing at run time. Elsewhere a Mul is added, as in
// SmoothQuant (Xiao et al., 2022).
#pragma once

#include "passes/quantize/layers.h"
#include "passes/quantize/options.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// The graph computes the same as before, up to rounding. Returns the tensors that are new or have
/// changed. Their entries in the profile follow from the old ones, and have no histogram.
std::set<std::string> equalize(Graph& graph, Profile& profile, const QuantizeOptions& options);

/// Lets layers that stay float read their data without the Mul that `equalize` added.
void undo_smoothing(const std::vector<Layer>& layers);

}  // namespace ingot
