// RNN, GRU and LSTM with integer weights.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "ir/ops/recurrent/recurrent.h"

namespace ingot {

/// Its first inputs and its outputs are those of the ONNX operator that `cell` names, but W and R
/// are s8 or s16. With u8 X, the sums of X * W are exact integers. With s16 weights both products
/// are in int16, as ir/int16.h defines it. The states are always f32.
struct FusedRecurrent {
  /// f32 [gates * hidden], shared by the directions.
  static constexpr std::size_t kWScale = 8;
  static constexpr std::size_t kRScale = 9;
  /// Optional with u8 X: f32 factors that broadcast with it, usually one for each of its rows.
  static constexpr std::size_t kXScale = 10;

  static constexpr std::string_view kName = "FusedRecurrent";
  static constexpr std::array kReplaces{"GRU", "LSTM", "RNN"};
  static constexpr Signature kSignature{.inputs = {3, kXScale + 1},
                                        .outputs = {1, 3},
                                        .types = {ElementType::F32, ElementType::U8},
                                        .traits = Trait::Internal | Trait::AnyRank};

  CellKind cell = CellKind::LSTM;
  RecurrentOptions options;
  /// Set if X is u8.
  std::optional<Quantization> input;

  /// Nothing unless the operator is RNN, GRU or LSTM.
  static std::optional<FusedRecurrent> of(const Operator& op);

  static void fields(auto& self, auto& visit) {
    visit.required("cell", self.cell);
    GRU::fields(self.options, visit);
    visit("input_forget", self.options.input_forget);
    visit_quantization("input", self.input, visit);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  static Dim multiply_adds(const Operands& in);
};

}  // namespace ingot
