// Normalizations along chosen axes, with no learned scale.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Divides by the L1 or L2 norm along the axis. Where that is zero, so is the result.
struct LpNormalization {
  static constexpr std::string_view kName = "LpNormalization";
  static constexpr Signature kSignature{.types = kFloats, .traits = Trait::WidensHalf};

  std::int64_t axis = -1;
  std::int64_t p = 2;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("p", self.p);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// (X - mean) / (standard deviation + 1e-9) over the axes, or over all if none is listed.
struct MeanVarianceNormalization {
  static constexpr std::string_view kName = "MeanVarianceNormalization";
  static constexpr Signature kSignature{.types = kFloats, .traits = Trait::WidensHalf};

  std::vector<std::int64_t> axes = {0, 2, 3};

  static void fields(auto& self, auto& visit) { visit("axes", self.axes); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// X / (bias + alpha / size * sum of squares) ^ beta, summing over a window of `size` channels.
struct LRN {
  static constexpr std::string_view kName = "LRN";
  static constexpr Signature kSignature{.types = kFloats, .traits = Trait::WidensHalf};

  std::int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;

  static void fields(auto& self, auto& visit) {
    visit.required("size", self.size);
    visit("alpha", self.alpha);
    visit("beta", self.beta);
    visit("bias", self.bias);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  /// The channels [first, last) around one. An even window reaches further up than down.
  std::pair<std::int64_t, std::int64_t> window(std::int64_t channel, std::int64_t channels) const {
    return {std::max<std::int64_t>(channel - ((size - 1) / 2), 0),
            std::min(channel + (size / 2) + 1, channels)};
  }
};

}  // namespace ingot
