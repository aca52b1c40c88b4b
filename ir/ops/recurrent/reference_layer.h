// The reference kernel of RNN, GRU and LSTM.
#pragma once

#include "ir/ops/recurrent/recurrent.h"

namespace ingot {

/// Follows ONNX's equations in double, one sample and one step at a time.
void evaluate_recurrent_layer(CellKind kind, const RecurrentOptions& options, Inputs in,
                              Outputs out);

}  // namespace ingot
