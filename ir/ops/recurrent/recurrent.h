// RNN, GRU and LSTM: one layer that runs a cell over a batch of sequences.
//
// Where ONNX leaves room, they agree with ONNX Runtime: `clip` bounds the gates' inputs and not an
// LSTM's cell state, and the final states of an empty sequence are zero.
#pragma once

#include "ir/operator.h"
#include "ir/ops/recurrent/gate_function.h"

namespace ingot {

enum class CellKind { RNN, GRU, LSTM };

constexpr auto names_of(CellKind /*kind*/) {
  return std::to_array<std::string_view>({"RNN", "GRU", "LSTM"});
}

/// The blocks of rows in W and R. Their order is z, r, h in a GRU and i, o, f, c in an LSTM.
constexpr std::int64_t gate_count(CellKind kind) {
  return std::to_array({1, 3, 4})[static_cast<std::size_t>(kind)];
}

enum class Direction { Forward, Reverse, Bidirectional };

constexpr auto names_of(Direction /*direction*/) {
  return std::to_array<std::string_view>({"forward", "reverse", "bidirectional"});
}

/// The attributes of all three operators.
struct RecurrentOptions {
  enum Input : std::size_t {
    kX,
    kW,
    kR,
    kBias,
    kLengths,
    kInitialHidden,
    kInitialCell,
    kPeepholes
  };
  enum Output : std::size_t { kY, kFinalHidden, kFinalCell };

  /// Follows from R if it is absent.
  std::optional<std::int64_t> hidden_size;
  Direction direction = Direction::Forward;
  /// Puts the batch axis first in X, Y and the states.
  bool layout = false;
  std::optional<float> clip;
  std::optional<std::vector<std::string>> activations;
  std::optional<std::vector<float>> activation_alpha;
  std::optional<std::vector<float>> activation_beta;
  /// GRU only: the reset gate scales the product with R, and not the state that enters it.
  bool linear_before_reset = false;
  /// LSTM only: the forget gate is one minus the input gate.
  bool input_forget = false;

  std::int64_t direction_count() const { return direction == Direction::Bidirectional ? 2 : 1; }
  bool runs_backwards(std::int64_t index) const {
    return direction == Direction::Reverse || index == 1;
  }

  /// ONNX's f, g and h for the direction with this index, as far as the cell has them.
  std::vector<GateFunction> gate_functions(CellKind kind, std::int64_t index) const;
};

template <CellKind Kind>
struct Recurrent : RecurrentOptions {
  static constexpr std::string_view kName = names_of(Kind)[static_cast<std::size_t>(Kind)];
  static constexpr Signature kSignature{.inputs = {3, Kind == CellKind::LSTM ? 8 : 6},
                                        .outputs = {1, Kind == CellKind::LSTM ? 3 : 2},
                                        .types = kFloats,
                                        .traits = Trait::WidensHalf | Trait::AnyRank};

  static void fields(auto& self, auto& visit) {
    visit("hidden_size", self.hidden_size);
    visit("direction", self.direction);
    visit("layout", self.layout);
    visit("clip", self.clip);
    visit("activations", self.activations);
    visit("activation_alpha", self.activation_alpha);
    visit("activation_beta", self.activation_beta);
    if (Kind == CellKind::GRU) visit("linear_before_reset", self.linear_before_reset);
    if (Kind == CellKind::LSTM) visit("input_forget", self.input_forget);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

using RNN = Recurrent<CellKind::RNN>;
using GRU = Recurrent<CellKind::GRU>;
using LSTM = Recurrent<CellKind::LSTM>;

/// The sizes of one node, and the offsets of rows in its tensors under either layout.
struct RecurrentShape {
  RecurrentShape(const RecurrentOptions& options, const Extents& x, const Extents& r);

  /// The index of a row of X.
  std::int64_t x_row(std::int64_t step, std::int64_t sample) const {
    return batch_first ? (sample * steps) + step : (step * batch) + sample;
  }
  std::int64_t y_offset(std::int64_t step, std::int64_t direction, std::int64_t sample) const {
    return hidden * (batch_first ? (x_row(step, sample) * directions) + direction
                                 : (((step * directions) + direction) * batch) + sample);
  }
  std::int64_t state_offset(std::int64_t direction, std::int64_t sample) const {
    return hidden *
           (batch_first ? (sample * directions) + direction : (direction * batch) + sample);
  }

  /// The number of steps of one sample. Raises Invalid if the lengths give one out of range.
  std::int64_t length(Inputs in, std::int64_t sample) const;

  bool batch_first;
  std::int64_t steps;
  std::int64_t batch;
  std::int64_t features;
  std::int64_t hidden;
  std::int64_t directions;
};

}  // namespace ingot
