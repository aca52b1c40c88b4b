#pragma once

#include "ir/ops/convolution/pool.h"
#include "ir/ops/fused/epilogue.h"

namespace ingot {

/// Max or average pooling in either layout, of f32 or quantized data, with an epilogue.
struct FusedPool {
  static constexpr std::string_view kName = "FusedPool";
  static constexpr std::array kReplaces{"AveragePool", "GlobalAveragePool", "GlobalMaxPool",
                                        "MaxPool"};
  static constexpr Signature kSignature{.inputs = {1, kVariadic},
                                        .types = {ElementType::F32, ElementType::U8},
                                        .traits = Trait::Internal | Trait::AnyRank};
  static constexpr std::size_t kFirstOperand = 1;

  Pooling pooling;
  bool channels_last = false;
  std::optional<Quantization> input;
  Epilogue epilogue;

  static void fields(auto& self, auto& visit) {
    visit("kind", self.pooling.kind);
    visit("global", self.pooling.global);
    Window::fields(self.pooling.window, visit);
    visit("ceil_mode", self.pooling.ceil_mode);
    visit("count_include_pad", self.pooling.count_include_pad);
    visit("channels_last", self.channels_last);
    visit_quantization("input", self.input, visit);
    Epilogue::fields(self.epilogue, visit);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
