// Data in eight bits, with a scale for each short block that is found at run time.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Rounds each block of the last axis to multiples of its largest magnitude over 127. A product
/// with quantized weights takes the node in, and then multiplies in integers.
struct BlockRounding {
  static constexpr std::string_view kName = "BlockRounding";
  static constexpr Signature kSignature{.types = {ElementType::F32},
                                        .traits = Trait::Internal | Trait::AnyRank | Trait::Cheap};
  static constexpr std::int64_t kBlock = 32;
  static constexpr float kLargestCode = 127;
  /// A block with nothing as large as this becomes zeros. One that is not finite becomes NaN.
  static constexpr float kLeastPeak = 1e-30F;

  /// Whether it can serve weights of this depth, of which `block_length` share a scale.
  static bool suits(std::int64_t depth, std::int64_t block_length) {
    return depth % kBlock == 0 && block_length % kBlock == 0;
  }

  /// For whole blocks.
  static void round(std::span<const float> values, std::span<float> rounded);

  static Types infer(const Operands& in);
  static void evaluate(Inputs in, Outputs out) {
    round(in[0].values<float>(), out[0].mutable_values<float>());
  }
};

}  // namespace ingot
