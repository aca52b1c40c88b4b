#include "ir/ops/recurrent/reference_layer.h"

#include <numeric>

#include "base/stop.h"
#include "ir/convert.h"
#include "ir/int16.h"

namespace ingot {
namespace {

using enum RecurrentOptions::Input;
using enum RecurrentOptions::Output;
using Vector = std::vector<double>;
using Row = std::span<const double>;
using State = std::span<double>;

/// One direction's weights, and the equations of one step.
class Cell {
 public:
  Cell(CellKind kind, const RecurrentOptions& options, Inputs in, std::int64_t direction,
       bool in_int16)
      : kind_(kind),
        in_int16_(in_int16),
        options_(options),
        hidden_(in[kR].shape()[2]),
        functions_(options.gate_functions(kind, direction)) {
    const auto read = [&](std::size_t i) {
      return in.has(i) ? to_vector<double>(in[i].rows(direction, 1)) : Vector();
    };
    w_ = read(kW);
    r_ = read(kR);
    peepholes_ = read(kPeepholes);
    bias_ = read(kBias);
    bias_.resize(2 * gate_count(kind) * hidden_);
  }

  void step(Row input, State h, State c) const {
    const Vector x = as_multiplied(input);
    const Vector previous = as_multiplied(h);
    if (kind_ == CellKind::RNN) step_rnn(x, previous, h);
    if (kind_ == CellKind::GRU) step_gru(x, previous, h);
    if (kind_ == CellKind::LSTM) step_lstm(x, previous, h, c);
  }

 private:
  enum Function : std::size_t { kF, kG, kH };

  Vector as_multiplied(Row values) const {
    Vector copy(values.begin(), values.end());
    if (in_int16_) round_row_to_int16(copy);
    return copy;
  }
  static double dot(const Vector& matrix, std::int64_t row, Row values) {
    return std::inner_product(values.begin(), values.end(),
                              matrix.begin() + (row * std::ssize(values)), 0.0);
  }
  double from_input(std::int64_t gate, std::int64_t unit, Row x) const {
    const std::int64_t row = (gate * hidden_) + unit;
    return dot(w_, row, x) + bias_[row];
  }
  double from_state(std::int64_t gate, std::int64_t unit, Row h) const {
    const std::int64_t row = (gate * hidden_) + unit;
    return dot(r_, row, h) + bias_[(bias_.size() / 2) + row];
  }
  double from_both(std::int64_t gate, std::int64_t unit, Row x, Row h) const {
    return from_input(gate, unit, x) + from_state(gate, unit, h);
  }
  double activate(Function function, double sum) const {
    if (options_.clip) sum = std::clamp<double>(sum, -*options_.clip, *options_.clip);
    return functions_[function](sum);
  }

  void step_rnn(Row x, Row previous, State h) const {
    for (std::int64_t j = 0; j < hidden_; ++j) h[j] = activate(kF, from_both(0, j, x, previous));
  }

  void step_gru(Row x, Row previous, State h) const {
    enum Gate : std::int64_t { kUpdate, kReset, kCandidate };
    Vector reset(hidden_);
    Vector reset_state(hidden_);
    for (std::int64_t j = 0; j < hidden_; ++j) {
      reset[j] = activate(kF, from_both(kReset, j, x, previous));
      reset_state[j] = reset[j] * h[j];
    }
    reset_state = as_multiplied(reset_state);
    for (std::int64_t j = 0; j < hidden_; ++j) {
      const double update = activate(kF, from_both(kUpdate, j, x, previous));
      const double recalled = options_.linear_before_reset
                                  ? reset[j] * from_state(kCandidate, j, previous)
                                  : from_state(kCandidate, j, reset_state);
      const double candidate = activate(kG, from_input(kCandidate, j, x) + recalled);
      h[j] = ((1 - update) * candidate) + (update * h[j]);
    }
  }

  void step_lstm(Row x, Row previous, State h, State c) const {
    enum Gate : std::int64_t { kInput, kOutput, kForget, kCandidate };
    for (std::int64_t j = 0; j < hidden_; ++j) {
      const auto gate = [&](Gate which) {
        const double peep = peepholes_.empty() ? 0 : peepholes_[(which * hidden_) + j] * c[j];
        return activate(kF, from_both(which, j, x, previous) + peep);
      };
      const double input = gate(kInput);
      const double forget = options_.input_forget ? 1 - input : gate(kForget);
      c[j] = (forget * c[j]) + (input * activate(kG, from_both(kCandidate, j, x, previous)));
      h[j] = gate(kOutput) * functions_[kH](c[j]);
    }
  }

  CellKind kind_;
  bool in_int16_;
  const RecurrentOptions& options_;
  std::int64_t hidden_;
  std::vector<GateFunction> functions_;
  Vector w_;
  Vector r_;
  Vector bias_;
  Vector peepholes_;
};

}  // namespace

void evaluate_recurrent_layer(CellKind kind, const RecurrentOptions& options, Inputs in,
                              Outputs out, bool in_int16) {
  const RecurrentShape shape(options, in[kX].shape(), in[kR].shape());
  if (shape.hidden == 0 || shape.batch == 0 || (shape.steps == 0 && !out.has(kFinalHidden))) return;
  const auto initial = [&](std::size_t i) {
    return in.has(i) ? to_vector<double>(in[i])
                     : Vector(shape.directions * shape.batch * shape.hidden);
  };
  const Vector x = to_vector<double>(in[kX]);
  Vector hidden_states = initial(kInitialHidden);
  Vector cell_states = initial(kInitialCell);
  Vector y(out[kY].size());
  for (std::int64_t direction = 0; direction < shape.directions; ++direction) {
    const Cell cell(kind, options, in, direction, in_int16);
    for (std::int64_t sample = 0; sample < shape.batch; ++sample) {
      const std::int64_t offset = shape.state_offset(direction, sample);
      const State h = State(hidden_states).subspan(offset, shape.hidden);
      const State c = State(cell_states).subspan(offset, shape.hidden);
      const std::int64_t length = shape.length(in, sample);
      for (std::int64_t i = 0; i < length; ++i) {
        StopScope::check();
        const std::int64_t step = options.runs_backwards(direction) ? length - 1 - i : i;
        cell.step(Row(x).subspan(shape.x_row(step, sample) * shape.features, shape.features), h, c);
        std::ranges::copy(h, y.begin() + shape.y_offset(step, direction, sample));
      }
      if (length > 0) continue;
      std::ranges::fill(h, 0);
      std::ranges::fill(c, 0);
    }
  }
  convert_into(Tensor::vector(y), out[kY]);
  if (out.has(kFinalHidden)) convert_into(Tensor::vector(hidden_states), out[kFinalHidden]);
  if (out.has(kFinalCell)) convert_into(Tensor::vector(cell_states), out[kFinalCell]);
}

}  // namespace ingot
