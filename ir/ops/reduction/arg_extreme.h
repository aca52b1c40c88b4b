// ArgMax and ArgMin: where along one axis the extreme value is. As in NumPy, a NaN wins.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class Extreme { Largest, Smallest };

template <Extreme Wanted>
struct ArgExtreme {
  static constexpr std::string_view kName = Wanted == Extreme::Largest ? "ArgMax" : "ArgMin";
  static constexpr Signature kSignature{.types = kNumbers, .traits = Trait::AnyRank};

  std::int64_t axis = 0;
  bool keepdims = true;
  bool select_last_index = false;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("keepdims", self.keepdims);
    visit("select_last_index", self.select_last_index);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

using ArgMax = ArgExtreme<Extreme::Largest>;
using ArgMin = ArgExtreme<Extreme::Smallest>;

}  // namespace ingot
