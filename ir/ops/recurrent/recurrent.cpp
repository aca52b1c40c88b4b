#include "ir/ops/recurrent/recurrent.h"

#include "ir/ops/recurrent/reference_layer.h"

namespace ingot {
namespace {

using enum RecurrentOptions::Input;

std::vector<std::string> default_activations(CellKind kind) {
  if (kind == CellKind::RNN) return {"Tanh"};
  if (kind == CellKind::GRU) return {"Sigmoid", "Tanh"};
  return {"Sigmoid", "Tanh", "Tanh"};
}

/// Unknown sizes for an input that is omitted or of unknown rank.
Dims dims_of(const Operands& in, std::size_t i, std::int64_t rank) {
  in.require_rank(i, rank);
  return in.has(i) && in.ranked(i) ? in.dims(i) : Dims(rank);
}

void require_shape(const Operands& in, std::size_t i, std::string_view name, const Dims& wanted) {
  const Dims found = dims_of(in, i, std::ssize(wanted));
  require(std::ranges::equal(found, wanted, std::not_fn(differ)),
          "{} must have the shape {}, but has {}", name, wanted, found);
}

Types infer_layer(CellKind kind, const RecurrentOptions& options, const Operands& in) {
  in.require_same_element(kX, kLengths);
  in.require_element(kLengths, {ElementType::I32});
  for (const std::size_t i : {kInitialHidden, kInitialCell, kPeepholes}) {
    in.require_element(i, {in.element(kX)});
  }
  if (options.clip) require(*options.clip > 0, "clip must be positive, but is {}", *options.clip);
  options.gate_functions(kind, 0);

  const Dims x = dims_of(in, kX, 3);
  const Dim& steps = x[options.layout ? 1 : 0];
  const Dim& batch = x[options.layout ? 0 : 1];
  const Dim directions = options.direction_count();
  const Dim hidden = unify(options.hidden_size ? Dim(*options.hidden_size) : Dim(),
                           dims_of(in, kR, 3)[2], "hidden_size and the last size of R");
  const Dim rows = hidden * gate_count(kind);
  const Dims state =
      options.layout ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
  require_shape(in, kW, "W", {directions, rows, x[2]});
  require_shape(in, kR, "R", {directions, rows, hidden});
  require_shape(in, kBias, "B", {directions, rows * 2});
  require_shape(in, kLengths, "sequence_lens", {batch});
  require_shape(in, kInitialHidden, "initial_h", state);
  require_shape(in, kInitialCell, "initial_c", state);
  require_shape(in, kPeepholes, "P", {directions, hidden * 3});

  Dims y = state;
  y.insert(y.begin() + (options.layout ? 1 : 0), steps);
  return {{in.element(kX), y}, {in.element(kX), state}, {in.element(kX), state}};
}

}  // namespace

std::vector<GateFunction> RecurrentOptions::gate_functions(CellKind kind,
                                                           std::int64_t index) const {
  const std::vector<std::string> defaults = default_activations(kind);
  if (!activations) return read_gate_functions(defaults, {}, {});
  const std::int64_t count = std::ssize(defaults);
  // ONNX's own default for an RNN lists two, whatever the direction.
  require(std::ssize(*activations) == count * direction_count() ||
              (kind == CellKind::RNN && activations->size() == 2),
          "it needs {}, but has {}", counted(count * direction_count(), "activation"),
          activations->size());
  const std::vector<GateFunction> all =
      read_gate_functions(*activations, activation_alpha.value_or(std::vector<float>()),
                          activation_beta.value_or(std::vector<float>()));
  return {all.begin() + (index * count), all.begin() + ((index + 1) * count)};
}

template <CellKind Kind>
Types Recurrent<Kind>::infer(const Operands& in) const {
  return infer_layer(Kind, *this, in);
}

template <CellKind Kind>
void Recurrent<Kind>::evaluate(Inputs in, Outputs out) const {
  evaluate_recurrent_layer(Kind, *this, in, out);
}

template struct Recurrent<CellKind::RNN>;
template struct Recurrent<CellKind::GRU>;
template struct Recurrent<CellKind::LSTM>;

RecurrentShape::RecurrentShape(const RecurrentOptions& options, const Extents& x, const Extents& r)
    : batch_first(options.layout),
      steps(x[batch_first ? 1 : 0]),
      batch(x[batch_first ? 0 : 1]),
      features(x[2]),
      hidden(r[2]),
      directions(r[0]) {}

std::int64_t RecurrentShape::length(Inputs in, std::int64_t sample) const {
  if (!in.has(kLengths)) return steps;
  const std::int64_t given = in[kLengths].values<std::int32_t>()[sample];
  require(given >= 0 && given <= steps, "sequence_lens holds {}, but X has {}", given,
          counted(steps, "step"));
  return given;
}

}  // namespace ingot
