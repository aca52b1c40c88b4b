// The products that take an epilogue in f32 alone.
#pragma once

#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/fused/layers.h"

namespace ingot {

/// Its inputs are in a FusedLayer's slots, and those for int8 are empty.
struct FusedConvTranspose {
  static constexpr std::string_view kName = "FusedConvTranspose";
  static constexpr Signature kSignature{.inputs = {2, kVariadic},
                                        .types = {ElementType::F32},
                                        .traits = Trait::Internal | Trait::AnyRank};
  static constexpr std::size_t kFirstOperand = FusedLayer::kFirstOperand;

  ConvTranspose conv;
  /// The data, the operands and the output are [batch, ..., channels].
  bool channels_last = false;
  Epilogue epilogue;

  static void fields(auto& self, auto& visit) {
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
  static constexpr Signature kSignature = FusedConvTranspose::kSignature;
  static constexpr std::size_t kFirstOperand = 2;

  Epilogue epilogue;

  static void fields(auto& self, auto& visit) { Epilogue::fields(self.epilogue, visit); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

}  // namespace ingot
