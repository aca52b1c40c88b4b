// The matrix products. Floats are summed in double, and integers wrap.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// The shape of NumPy's `matmul`. Raises Invalid if the operands certainly do not fit.
Dims matmul_shape(const Dims& a, const Dims& b);

/// NumPy's `matmul`: leading axes broadcast, and a vector is a row on the left or a column on the
/// right whose added axis is dropped again.
struct MatMul {
  static constexpr std::string_view kName = "MatMul";
  static constexpr Signature kSignature{
      .inputs = {2, 2}, .types = kNumbers, .traits = Trait::WidensHalf};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

/// alpha * A * B + beta * C for matrices A and B. C is optional, broadcasts to the product, and is
/// not read if beta is zero.
struct Gemm {
  static constexpr std::string_view kName = "Gemm";
  static constexpr Signature kSignature{
      .inputs = {2, 3}, .types = kNumbers, .traits = Trait::WidensHalf | Trait::AnyRank};

  float alpha = 1;
  float beta = 1;
  bool trans_a = false;
  bool trans_b = false;

  static void fields(auto& self, auto& visit) {
    visit("alpha", self.alpha);
    visit("beta", self.beta);
    visit("transA", self.trans_a);
    visit("transB", self.trans_b);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

}  // namespace ingot
