// Conv on bytes, with exact sums. Padding stands for the real value zero.
//
// The weights' zero point and scale are one number, or one for each output channel. All others are
// one number.
#pragma once

#include "ir/ops/convolution/conv.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {

/// The inputs are the data, the weights and their optional zero points. The sums wrap in i32.
struct ConvInteger {
  static constexpr std::string_view kName = "ConvInteger";
  static constexpr Signature kSignature{
      .inputs = {2, 4}, .types = kBytes, .traits = Trait::AnyRank};

  Conv conv;

  static void fields(auto& self, auto& visit) { Conv::fields(self.conv, visit); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

/// The inputs are the data and the weights, each followed by its scale and zero point, then those
/// of the output, then an optional i32 bias that is added to the sums.
struct QLinearConv {
  static constexpr std::string_view kName = "QLinearConv";
  static constexpr Signature kSignature{
      .inputs = {8, 9}, .types = kBytes, .traits = Trait::AnyRank};

  Conv conv;

  static void fields(auto& self, auto& visit) { Conv::fields(self.conv, visit); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

}  // namespace ingot
