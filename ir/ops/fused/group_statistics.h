#pragma once

#include "ir/operator.h"

namespace ingot {

/// The half of a group or instance normalization that looks at whole pictures. It takes the data
/// and each channel's scale, and gives an offset and a factor for each picture and channel, with
/// which (x + offset) * factor is normalized and scaled. They have the data's rank and layout.
struct FusedGroupStatistics {
  static constexpr std::string_view kName = "FusedGroupStatistics";
  static constexpr std::array kReplaces{"GroupNormalization", "InstanceNormalization"};
  static constexpr Signature kSignature{
      .inputs = {2, 2}, .outputs = {2, 2}, .types = {ElementType::F32}, .traits = Trait::Internal};

  std::int64_t groups = 1;
  float epsilon = 1e-5F;
  bool channels_last = false;

  static void fields(auto& self, auto& visit) {
    visit("groups", self.groups);
    visit("epsilon", self.epsilon);
    visit("channels_last", self.channels_last);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  /// Of one channel of one picture.
  struct Moments {
    double mean = 0;
    double variance = 0;
  };

  /// Writes both outputs, given the moments of every picture's channels in turn.
  void finish(std::span<const Moments> moments, Inputs in, Outputs out) const;
};

}  // namespace ingot
