// What the shape rules and reference kernels of nodes with a FusedLayer's inputs share. `input` is
// set in int8.
#pragma once

#include "ir/ops/fused/epilogue.h"

namespace ingot {

void check_layer_inputs(const std::optional<Quantization>& input, const Operands& in,
                        const Dim& channels);

/// In f64 and less their zero points, so that padding with 0 is right and sums are exact.
Tensor centred_data(const std::optional<Quantization>& input, const Tensor& data);
Tensor centred_weights(Inputs in, std::int64_t channel_axis);

/// Turns the f64 sums of their products into real values.
void scale_and_add_bias(const std::optional<Quantization>& input, Inputs in, Tensor& sums,
                        std::int64_t channel_axis);

}  // namespace ingot
