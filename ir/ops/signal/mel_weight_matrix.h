// MelWeightMatrix, which maps the bins of a one-sided spectrum to the mel scale.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Takes num_mel_bins, dft_length, sample_rate and the lower and upper edge in hertz. Each column
/// of the result is one triangular filter.
struct MelWeightMatrix {
  static constexpr std::string_view kName = "MelWeightMatrix";
  static constexpr Signature kSignature{
      .inputs = {5, 5}, .types = {ElementType::I32, ElementType::I64}, .traits = Trait::AnyRank};

  ElementType output_datatype = ElementType::F32;

  static void fields(auto& self, auto& visit) { visit("output_datatype", self.output_datatype); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
