#pragma once

#include "ir/operator.h"

namespace ingot {

/// The k largest or smallest values along an axis, and their indices. Its inputs are the data and
/// k. The result is always sorted, equal values keep their order, and NaN counts as the largest.
struct TopK {
  static constexpr std::string_view kName = "TopK";
  static constexpr Signature kSignature{
      .inputs = {2, 2}, .outputs = {1, 2}, .types = kNumbers, .traits = Trait::AnyRank};

  std::int64_t axis = -1;
  bool largest = true;
  bool sorted = true;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("largest", self.largest);
    visit("sorted", self.sorted);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
