// Chooses the form of a layer's integer weights, and makes them.
#pragma once

#include "passes/quantize/plan.h"
#include "passes/quantize/weights/moments.h"

namespace ingot {

/// The plan's quantized layers by their indices, with those that use the same weights in the same
/// way in one list.
std::vector<std::vector<std::size_t>> layers_by_weights(const std::vector<Layer>& layers,
                                                        const QuantizationPlan& plan);

/// Fills in the weights and bias shifts of one such list. `moments` has an entry for each of its
/// layers. Calls for different lists may run at the same time.
void quantize_weights(const std::vector<std::size_t>& sharers, const std::vector<Layer>& layers,
                      const std::vector<InputMoments>& moments, const QuantizeOptions& options,
                      QuantizationPlan& plan);

}  // namespace ingot
