// NonMaxSuppression, which keeps the best of boxes that overlap.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Takes boxes [N, B, 4], scores [N, classes, B], the most boxes per class, the overlap above which
/// a box is dropped, and the score that it must exceed. Yields rows of (batch, class, box).
struct NonMaxSuppression {
  static constexpr std::string_view kName = "NonMaxSuppression";
  static constexpr Signature kSignature{
      .inputs = {2, 5}, .types = kFloats, .traits = Trait::AnyRank};

  /// A box is a centre and a size, and otherwise two opposite corners.
  bool center_point_box = false;

  static void fields(auto& self, auto& visit) { visit("center_point_box", self.center_point_box); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
