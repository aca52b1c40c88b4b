#pragma once

#include "ir/operator.h"

namespace ingot {

/// Takes input 1 where the condition holds and input 2 elsewhere. All three broadcast.
struct Where {
  static constexpr std::string_view kName = "Where";
  static constexpr Signature kSignature{
      .inputs = {3, 3}, .types = kBooleans, .traits = Trait::Elementwise | Trait::AnyRank};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
