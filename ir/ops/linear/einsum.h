// Sums of products, written in Einstein's notation.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// NumPy's `einsum`. Floats are summed in double, and integers wrap.
struct Einsum {
  static constexpr std::string_view kName = "Einsum";
  static constexpr Signature kSignature{
      .inputs = {1, kVariadic}, .types = kNumbers, .traits = Trait::WidensHalf};

  std::string equation;

  static void fields(auto& self, auto& visit) { visit.required("equation", self.equation); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
