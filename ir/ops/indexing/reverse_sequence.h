// Reversing padded sequences of different lengths.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Inputs: data, and for each item of the batch the number of leading time steps to reverse.
struct ReverseSequence {
  static constexpr std::string_view kName = "ReverseSequence";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = Trait::SelectsElements};

  std::int64_t batch_axis = 1;
  std::int64_t time_axis = 0;

  static void fields(auto& self, auto& visit) {
    visit("batch_axis", self.batch_axis);
    visit("time_axis", self.time_axis);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
