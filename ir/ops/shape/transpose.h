// Reordering a tensor's axes.
#pragma once

#include "ir/operator.h"

namespace ingot {

struct Transpose {
  static constexpr std::string_view kName = "Transpose";
  static constexpr Signature kSignature{.traits = Trait::SelectsElements | Trait::AnyRank};

  /// Empty reverses the axes. The importer leaves it so only where it does not know the rank.
  Permutation perm;

  static void fields(auto& self, auto& visit) {
    // ONNX reverses for a missing attribute, but not for an empty one.
    constexpr bool kWrites = std::is_same_v<decltype(visit), AttributeWriter&>;
    if (!kWrites || !self.perm.empty()) visit("perm", self.perm);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  /// `perm`, spelled out for data of this rank. Raises Invalid if it does not fit.
  Permutation permutation(std::int64_t rank) const;
};

}  // namespace ingot
