// Makes the u8 input of a layer, with all that leads up to it and can be done row by row.
#pragma once

#include "ir/ops/fused/epilogue.h"

namespace ingot {

enum class RowNormalization { None, Layer, Rms };

constexpr auto names_of(RowNormalization /*kind*/) {
  return std::to_array<std::string_view>({"none", "layer", "rms"});
}

/// Quantizes normalize(data) * factor + shift. A row is all the axes from `axis` on.
///
/// The outputs are the codes, then if it is `dynamic` the rows' scales with the data's rank, and
/// last, if it is wanted, the normalized data.
struct FusedRowQuantization {
  static constexpr std::string_view kName = "FusedRowQuantization";
  static constexpr Signature kSignature{.inputs = {1, 5},
                                        .outputs = {1, 3},
                                        .types = {ElementType::F32},
                                        .traits = Trait::Internal | Trait::AnyRank};
  /// All but the data are optional vectors along the last axis, which must then be the whole row.
  static constexpr std::size_t kData = 0;
  static constexpr std::size_t kFactor = 1;
  static constexpr std::size_t kShift = 2;
  static constexpr std::size_t kNormalizationScale = 3;
  static constexpr std::size_t kNormalizationBias = 4;

  static constexpr std::size_t kCodes = 0;
  static constexpr std::size_t kScales = 1;

  /// Counted from the end.
  std::int64_t axis = -1;
  Quantization quantization;
  /// Each row gets the least scale, from `quantization.scale` up, at which it does not saturate.
  bool dynamic = false;
  RowNormalization normalization = RowNormalization::None;
  float epsilon = 1e-5F;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("scale", self.quantization.scale);
    visit("zero_point", self.quantization.zero_point);
    visit("dynamic", self.dynamic);
    visit("normalization", self.normalization);
    if (self.normalization != RowNormalization::None) visit("epsilon", self.epsilon);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  std::size_t normalized_output() const { return dynamic ? 2 : 1; }

  /// The dynamic scale of a row with this range. A side of zero that has no codes does not count.
  float scale_for(float least, float greatest) const;
};

}  // namespace ingot
