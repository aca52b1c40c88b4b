// Normalization by statistics that are stored per channel.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// (X - mean) / sqrt(variance + epsilon) * scale + bias, with the inputs X, scale, bias, mean and
/// variance. The last four are vectors along axis 1 and may have other float types than X. An X of
/// rank 1 has one channel.
struct BatchNormalization {
  static constexpr std::string_view kName = "BatchNormalization";
  static constexpr Signature kSignature{
      .inputs = {5, 5},
      .outputs = {1, 3},
      .types = kFloats,
      .traits = Trait::WidensHalf | Trait::AnyRank,
      .limits = "saved_var (before opset 14) is the batch's variance, not its inverse deviation"};

  float epsilon = 1e-5F;
  float momentum = 0.9F;
  /// Uses the batch's own statistics, and also yields the updated running mean and variance.
  bool training_mode = false;

  static void fields(auto& self, auto& visit) {
    visit("epsilon", self.epsilon);
    visit("momentum", self.momentum);
    visit("training_mode", self.training_mode);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
