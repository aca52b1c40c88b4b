// Joining tensors along an axis, and cutting one apart.
#pragma once

#include "ir/operator.h"

namespace ingot {

struct Concat {
  static constexpr std::string_view kName = "Concat";
  static constexpr Signature kSignature{.inputs = {1, kVariadic},
                                        .traits = Trait::SelectsElements | Trait::AnyRank};

  std::int64_t axis = 0;

  static void fields(auto& self, auto& visit) { visit.required("axis", self.axis); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Operator> permuted(const Permutation& permutation) const;
};

/// Inputs: data, and the size of each part. Without sizes the parts are equal, except that the last
/// may be smaller.
struct Split {
  static constexpr std::string_view kName = "Split";
  static constexpr Signature kSignature{
      .inputs = {1, 2}, .outputs = {1, kVariadic}, .traits = Trait::SelectsElements};

  std::int64_t axis = 0;
  std::optional<std::int64_t> num_outputs;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("num_outputs", self.num_outputs);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Operator> permuted(const Permutation& permutation) const;
};

}  // namespace ingot
