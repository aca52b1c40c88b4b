// LayerNormalization and RMSNormalization in f32, with a sum before them and an epilogue after.
#pragma once

#include "ir/ops/fused/epilogue.h"

namespace ingot {

/// Normalizes data + residual, which broadcast, over the axes from `axis` on. The second output is
/// that sum.
template <bool Centers>
struct FusedNormalization {
  static constexpr std::string_view kName =
      Centers ? "FusedLayerNormalization" : "FusedRMSNormalization";
  static constexpr Signature kSignature{.inputs = {2, kVariadic},
                                        .outputs = {1, 2},
                                        .types = {ElementType::F32},
                                        .traits = Trait::Internal | Trait::AnyRank};
  static constexpr std::size_t kData = 0;
  static constexpr std::size_t kScale = 1;
  static constexpr std::size_t kBias = 2;      ///< Optional, and only where it centers.
  static constexpr std::size_t kResidual = 3;  ///< Optional, unless the sum is an output.
  static constexpr std::size_t kFirstOperand = 4;

  std::int64_t axis = -1;
  float epsilon = 1e-5F;
  Epilogue epilogue;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("epsilon", self.epsilon);
    Epilogue::fields(self.epilogue, visit);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

using FusedLayerNormalization = FusedNormalization<true>;
using FusedRMSNormalization = FusedNormalization<false>;

}  // namespace ingot
