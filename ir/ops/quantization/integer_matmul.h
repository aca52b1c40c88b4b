// MatMul on quantized operands, with exact sums.
//
// A's zero point and scale are one number, or one for each row: [M] or [..., M, 1]. B's are one
// number, or one for each column: [N] or [..., 1, N].
#pragma once

#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {

/// The inputs are A, B and their optional zero points. The sums wrap in i32.
struct MatMulInteger {
  static constexpr std::string_view kName = "MatMulInteger";
  static constexpr Signature kSignature{
      .inputs = {2, 4}, .types = kBytes, .traits = Trait::AnyRank};

  static Types infer(const Operands& in);
  static void evaluate(Inputs in, Outputs out);
  static Dim multiply_adds(const Operands& in);
};

/// The inputs are A and B, each followed by its scale and zero point, then those of the output.
struct QLinearMatMul {
  static constexpr std::string_view kName = "QLinearMatMul";
  static constexpr Signature kSignature{.inputs = {8, 8},
                                        .types = kBytes | kSignedFloat8s,
                                        .traits = Trait::AnyRank,
                                        .limits = "one scale for the whole output"};

  static Types infer(const Operands& in);
  static void evaluate(Inputs in, Outputs out);
  static Dim multiply_adds(const Operands& in);
};

}  // namespace ingot
