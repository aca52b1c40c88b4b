// Operators that hand their input on unchanged.
#pragma once

#include "ir/operator.h"

namespace ingot {

struct Identity {
  static constexpr std::string_view kName = "Identity";
  static constexpr Signature kSignature{.traits = Trait::Reshapes | Trait::SelectsElements |
                                                  Trait::Cheap | Trait::Containers};

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Operator> permuted(const Permutation& /*permutation*/) const { return *this; }
};

/// Drops nothing, so its mask is all true. Inputs: data, ratio, training_mode.
struct Dropout {
  static constexpr std::string_view kName = "Dropout";
  static constexpr Signature kSignature{.inputs = {1, 3},
                                        .outputs = {1, 2},
                                        .types = kFloats | kTinyFloats,
                                        .traits = Trait::AnyRank,
                                        .limits = "no training mode, unless the ratio is 0"};

  std::optional<std::int64_t> seed;

  static void fields(auto& self, auto& visit) { visit("seed", self.seed); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
