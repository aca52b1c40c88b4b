// The other products that take an epilogue.
#pragma once

#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/fused/layers.h"

namespace ingot {

/// Its inputs are those of a FusedLayer, in f32 or int8. The weights keep ONNX's layout, and their
/// scales and zero points have one entry for each output channel.
struct FusedConvTranspose {
  static constexpr std::string_view kName = "FusedConvTranspose";
  static constexpr std::array kReplaces{"ConvTranspose"};
  static constexpr Signature kSignature = FusedLayer::kSignature;
  static constexpr std::size_t kFirstOperand = FusedLayer::kFirstOperand;

  ConvTranspose conv;
  /// The data, the operands and the output are [batch, ..., channels].
  bool channels_last = false;
  Epilogue epilogue;
  /// Set in int8.
  std::optional<Quantization> input;

  static void fields(auto& self, auto& visit) {
    visit_quantization("input", self.input, visit);
    ConvTranspose::fields(self.conv, visit);
    visit("channels_last", self.channels_last);
    Epilogue::fields(self.epilogue, visit);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

/// A MatMul of any two inputs of rank two or more, which need not be weights.
struct FusedBatchMatMul {
  static constexpr std::string_view kName = "FusedBatchMatMul";
  static constexpr Signature kSignature{.inputs = {2, kVariadic},
                                        .types = {ElementType::F32},
                                        .traits = Trait::Internal | Trait::AnyRank};
  static constexpr std::size_t kFirstOperand = 2;

  Epilogue epilogue;

  static void fields(auto& self, auto& visit) { Epilogue::fields(self.epilogue, visit); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

}  // namespace ingot
