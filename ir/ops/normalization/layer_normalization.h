// Normalizations over the trailing axes, from `axis` on. Scale and bias broadcast to X.
#pragma once

#include "ir/operator.h"

namespace ingot {

template <bool Centers>
struct TrailingNormalization {
  static constexpr std::string_view kName = Centers ? "LayerNormalization" : "RMSNormalization";
  static constexpr Signature kSignature{.inputs = {2, Centers ? 3 : 2},
                                        .outputs = {1, Centers ? 3 : 1},
                                        .types = kFloats,
                                        .traits = Trait::WidensHalf | Trait::AnyRank};

  std::int64_t axis = -1;
  float epsilon = 1e-5F;
  /// The type of the statistics that are outputs. They are computed in X's type or a wider one.
  ElementType stash_type = ElementType::F32;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("epsilon", self.epsilon);
    visit("stash_type", self.stash_type);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// (X - mean) / sqrt(variance + epsilon) * scale + bias, where the bias is optional. The further
/// outputs are the mean and 1 / sqrt(variance + epsilon).
using LayerNormalization = TrailingNormalization<true>;
/// X / sqrt(mean(X * X) + epsilon) * scale, in the element type of the scale.
using RMSNormalization = TrailingNormalization<false>;

}  // namespace ingot
