// The reference kernel of RNN, GRU and LSTM.
#pragma once

#include "ir/ops/recurrent/recurrent.h"

namespace ingot {

/// Follows ONNX's equations in double, one sample and one step at a time. `in_int16` rounds
/// what meets the weights.
void evaluate_recurrent_layer(CellKind kind, const RecurrentOptions& options, Inputs in,
                              Outputs out, bool in_int16 = false);

}  // namespace ingot
