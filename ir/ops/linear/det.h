// The determinant.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// The determinant of each square matrix in the last two axes.
struct Det {
  static constexpr std::string_view kName = "Det";
  static constexpr Signature kSignature{.types = kFloats, .traits = Trait::WidensHalf};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
