// Rounding a layer's weights shifts its outputs by the rounding errors times the mean input. That
// shift is the same everywhere, so the bias can take it back.
#pragma once

#include "passes/quantize/weights.h"

namespace ingot {

/// Gives a Conv or Gemm, which still has its f32 weights, the bias that suits the quantized ones.
/// `input_means` is the mean of each channel of its data. Leaves any other node as it is, and one
/// whose bias is no constant per channel.
void correct_bias(Graph& graph, Node& layer, const QuantizedWeights& quantized,
                  const WeightUse& use, const std::vector<double>& input_means);

}  // namespace ingot
