// Running sums and products. Their inputs are the data and the axis.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class CumulativeKind { Sum, Product };

template <CumulativeKind Kind>
struct Cumulative {
  static constexpr std::string_view kName = Kind == CumulativeKind::Sum ? "CumSum" : "CumProd";
  static constexpr Signature kSignature{
      .inputs = {2, 2}, .types = kNumbers, .traits = Trait::AnyRank};

  /// Leaves each element out of its own total.
  bool exclusive = false;
  bool reverse = false;

  static void fields(auto& self, auto& visit) {
    visit("exclusive", self.exclusive);
    visit("reverse", self.reverse);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

using CumSum = Cumulative<CumulativeKind::Sum>;
using CumProd = Cumulative<CumulativeKind::Product>;

}  // namespace ingot
