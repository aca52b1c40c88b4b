#include "ir/ops/fused/recurrent.h"

#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/part.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/recurrent/reference_layer.h"

namespace ingot {
namespace {

using enum RecurrentOptions::Input;

Operator plain_form(const FusedRecurrent& op) {
  if (op.cell == CellKind::RNN) return RNN{op.options};
  if (op.cell == CellKind::GRU) return GRU{op.options};
  return LSTM{op.options};
}

void check_weights(const Operands& in, std::size_t codes, std::size_t scales) {
  require(in.has(scales), "W and R both need scales");
  in.require_element(codes, {ElementType::I8, ElementType::I16});
  in.require_element(scales, {ElementType::F32});
  in.require_rank(codes, 3);
  in.require_rank(scales, 1);
  if (in.ranked(codes) && in.ranked(scales)) {
    unify(in.dims(codes)[1], in.dims(scales)[0], "the rows of the weights and their scales");
  }
}

}  // namespace

std::optional<FusedRecurrent> FusedRecurrent::of(const Operator& op) {
  if (const auto* rnn = op.as<RNN>()) return FusedRecurrent{CellKind::RNN, *rnn};
  if (const auto* gru = op.as<GRU>()) return FusedRecurrent{CellKind::GRU, *gru};
  if (const auto* lstm = op.as<LSTM>()) return FusedRecurrent{CellKind::LSTM, *lstm};
  return std::nullopt;
}

Types FusedRecurrent::infer(const Operands& in) const {
  require_activation(in, kX, input);
  check_weights(in, kW, kWScale);
  check_weights(in, kR, kRScale);
  require(in.element(kW) == in.element(kR) && (!input || in.element(kW) == ElementType::I8),
          "W and R must both be s8, or with f32 X both s16");
  Types real;
  for (const std::size_t slot : {kX, kW, kR})
    real.push_back({ElementType::F32, in.type(slot).shape});
  if (in.has(kXScale)) {
    require(input.has_value(), "only quantized X has scales");
    in.require_element(kXScale, {ElementType::F32});
    std::optional<Dims>& shape = real[kX].shape;
    shape = shape && in.ranked(kXScale) ? std::optional(broadcast(*shape, in.dims(kXScale)))
                                        : std::nullopt;
  }
  std::vector<Operand> operands;
  for (std::size_t slot = 0; slot < kWScale; ++slot) {
    if (!in.has(slot)) continue;
    operands.resize(slot + 1);
    operands[slot] = {slot < real.size() ? &real[slot] : &in.type(slot)};
  }
  return plain_form(*this).infer(Operands(operands, in.output_count()));
}

void FusedRecurrent::evaluate(Inputs in, Outputs out) const {
  const Tensor steps = real_values(in[kX], input);
  const std::array<Datum, 3> real{
      in.has(kXScale) ? evaluate_part(Mul{}, {steps, in[kXScale]}) : steps,
      evaluate_part(DequantizeLinear{}, {in[kW], in[kWScale]}),
      evaluate_part(DequantizeLinear{}, {in[kR], in[kRScale]})};
  std::array<const Datum*, kWScale> inputs{};
  for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
    if (in.has(slot)) inputs[slot] = slot < real.size() ? &real[slot] : &in.datum(slot);
  }
  evaluate_recurrent_layer(cell, options, Inputs(inputs), out, in[kW].type() == ElementType::I16);
}

Dim FusedRecurrent::multiply_adds(const Operands& in) {
  if (!in.ranked(kX) || in.rank(kX) != 3 || !in.ranked(kW) || !in.ranked(kR)) return {};
  return in.dims(kX)[0] * in.dims(kX)[1] * (product(in.dims(kW)) + product(in.dims(kR)));
}

}  // namespace ingot
