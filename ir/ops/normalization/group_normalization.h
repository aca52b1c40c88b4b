// Normalizations of each sample by the statistics of its own channels, which lie along axis 1.
//
// Both compute (X - mean) / sqrt(variance + epsilon) * scale + bias, where the inputs scale and
// bias have one element per channel.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Neighbouring channels form `num_groups` groups of equal size, each with its own statistics.
struct GroupNormalization {
  static constexpr std::string_view kName = "GroupNormalization";
  static constexpr Signature kSignature{
      .inputs = {3, 3}, .types = kFloats, .traits = Trait::WidensHalf | Trait::AnyRank};

  std::int64_t num_groups = 1;
  float epsilon = 1e-5F;
  /// Changes nothing: the statistics are computed in X's type or a wider one.
  ElementType stash_type = ElementType::F32;

  static void fields(auto& self, auto& visit) {
    visit.required("num_groups", self.num_groups);
    visit("epsilon", self.epsilon);
    visit("stash_type", self.stash_type);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Each channel has its own statistics.
struct InstanceNormalization {
  static constexpr std::string_view kName = "InstanceNormalization";
  static constexpr Signature kSignature = GroupNormalization::kSignature;

  float epsilon = 1e-5F;

  static void fields(auto& self, auto& visit) { visit("epsilon", self.epsilon); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
