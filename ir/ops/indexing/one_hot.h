// Turning class numbers into vectors.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Inputs: indices, depth, and the values [off, on]. Negative indices count from the end, and one
/// out of range gives a vector that is all off.
struct OneHot {
  static constexpr std::string_view kName = "OneHot";
  static constexpr Signature kSignature{
      .inputs = {3, 3}, .types = kNumbers, .traits = Trait::AnyRank};

  std::int64_t axis = -1;

  static void fields(auto& self, auto& visit) { visit("axis", self.axis); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
