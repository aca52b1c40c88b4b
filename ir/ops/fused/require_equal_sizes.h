#pragma once

#include "ir/assumption.h"
#include "ir/operator.h"

namespace ingot {

/// Gives input 0 unchanged, and reads only the shapes of the others. Raises BrokenAssumption unless
/// the axes of each group have one size.
struct RequireEqualSizes {
  static constexpr std::string_view kName = "RequireEqualSizes";
  static constexpr Signature kSignature{.inputs = {2, kVariadic}, .traits = Trait::Internal};

  /// For each axis of each input after the first, in turn: the first axis of its group.
  Extents groups;

  static void fields(auto& self, auto& visit) { visit.required("groups", self.groups); }
  Types infer(const Operands& in) const {
    Dims sizes;
    for (std::size_t slot = 1; slot < in.size(); ++slot) {
      require(in.has(slot), "input {} is missing", slot);
      sizes.insert(sizes.end(), in.dims(slot).begin(), in.dims(slot).end());
    }
    require(sizes.size() == groups.size(), "groups lists {} axes, but the inputs have {}",
            groups.size(), sizes.size());
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      const Dim& first = sizes[normalize_axis(groups[axis], std::ssize(sizes))];
      if (!differ(first, sizes[axis])) continue;
      raise_broken_assumption(
          formatted("two sizes that the inputs name alike are {} and {}", first, sizes[axis]),
          "decoder-sizes");
    }
    return {in.like(0)};
  }
  void evaluate(Inputs in, Outputs out) const { out[0].copy_from(in[0]); }
};

}  // namespace ingot
