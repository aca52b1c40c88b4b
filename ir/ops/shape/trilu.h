// The triangular part of each matrix in a tensor.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Inputs: data, k. Keeps diagonal k and all above it, or below if not `upper`, and zeroes the
/// rest.
struct Trilu {
  static constexpr std::string_view kName = "Trilu";
  static constexpr Signature kSignature{.inputs = {1, 2}, .types = kNumbers | kBooleans};

  bool upper = true;

  static void fields(auto& self, auto& visit) { visit("upper", self.upper); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
