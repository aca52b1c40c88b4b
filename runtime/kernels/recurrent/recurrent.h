// The vector kernel of RNN, GRU and LSTM, in f32.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Takes every layer whose activations are Sigmoid, HardSigmoid, Tanh or Relu. A run allocates
/// nothing, and constant weights are packed once.
std::unique_ptr<Kernel> prepare_recurrent(const KernelRequest& request);

}  // namespace ingot
