#pragma once

#include "ir/ops/fused/epilogue.h"

namespace ingot {

/// An epilogue by itself: one sweep that dequantizes, takes its steps and quantizes.
struct FusedElementwise {
  static constexpr std::string_view kName = "FusedElementwise";
  static constexpr std::array kReplaces{"Add", "BatchNormalization", "Mul", "Relu"};
  static constexpr Signature kSignature{
      .inputs = {1, kVariadic},
      .types = {ElementType::F32, ElementType::U8},
      .traits = Trait::Internal | Trait::AnyRank | Trait::Elementwise};
  static constexpr std::size_t kFirstOperand = 1;

  std::optional<Quantization> input;
  Epilogue epilogue;

  static void fields(auto& self, auto& visit) {
    visit_quantization("input", self.input, visit);
    Epilogue::fields(self.epilogue, visit);
  }
  Types infer(const Operands& in) const {
    require_activation(in, 0, input);
    return {epilogue.infer(in.type(0).shape, in, kFirstOperand)};
  }
  void evaluate(Inputs in, Outputs out) const {
    epilogue.evaluate(real_values(in[0], input), in, kFirstOperand, out[0]);
  }
};

}  // namespace ingot
