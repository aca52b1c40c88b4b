// The gate arithmetic of one step of one sample, once the matrix products are done.
#pragma once

#include <array>
#include <cstdint>

#include "ir/ops/recurrent/gate_function.h"

namespace ingot {

bool has_vector_form(const GateFunction& function);

/// What is the same in every step of one direction.
struct CellRules {
  /// The hidden size, rounded up to whole vectors: the length of each state and gate.
  std::int64_t width;
  /// ONNX's f, g and h, each with a vector form.
  std::array<GateFunction, 3> functions;
  /// Infinite if there is none.
  float clip;
  bool linear_before_reset;
  bool input_forget;
  /// Null if there are none.
  const float* peepholes;
};

struct CellStep {
  /// The products with W and with R, each with its bias, gate after gate.
  const float* from_input;
  const float* from_state;
  float* hidden;
  /// An LSTM's cell state, or the room for a GRU's reset state.
  float* cell;
};

void update_rnn(const CellRules& rules, const CellStep& step);
void update_gru(const CellRules& rules, const CellStep& step);
void update_lstm(const CellRules& rules, const CellStep& step);

/// Makes `cell` the hidden state times the reset gate. A GRU needs that for its candidate's product
/// with R, unless it is linear before the reset.
void reset_gru_state(const CellRules& rules, const CellStep& step);

}  // namespace ingot
