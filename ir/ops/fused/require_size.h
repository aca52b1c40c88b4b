#pragma once

#include "ir/assumption.h"
#include "ir/operator.h"

namespace ingot {

/// Stores an equality of sizes that rewrites rely on. Gives input 0 unchanged, and raises
/// BrokenAssumption unless its size on `axis` is that of input 1 on `other_axis`.
struct RequireSize {
  static constexpr std::string_view kName = "RequireSize";
  static constexpr Signature kSignature{.inputs = {2, 2}, .traits = Trait::Internal};

  std::int64_t axis = 0;
  std::int64_t other_axis = 0;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("other_axis", self.other_axis);
  }
  Types infer(const Operands& in) const {
    Dims shape = in.dims(0);
    Dim& own = shape[normalize_axis(axis, in.rank(0))];
    const Dim& other = in.dims(1)[normalize_axis(other_axis, in.rank(1))];
    if (differ(own, other)) {
      raise_broken_assumption(
          formatted("two sizes that the inputs name alike are {} and {}", own, other),
          "assume-sizes");
    }
    own = other;
    return {{in.element(0), shape}};
  }
  void evaluate(Inputs in, Outputs out) const { out[0].copy_from(in[0]); }
};

}  // namespace ingot
