// Whether a layer keeps its accuracy if neighbouring channels of its data share a scale.
#pragma once

#include "passes/quantize/layers.h"
#include "passes/quantize/options.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// Features of the model's input in very different units, such as a table's, show in weights of
/// very different sizes. With one scale, the small ones would be lost.
bool reads_uneven_features(const Layer& layer);

/// For a matrix product behind a BlockRounding. `seen` is null if nothing is known of its data.
bool bears_rounded_data(const Layer& layer, const TensorStatistics* seen, QuantizeMode mode);

}  // namespace ingot
