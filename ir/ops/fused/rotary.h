// Rotary position embedding as one node.
#pragma once

#include "ir/ops/fused/head_view.h"

namespace ingot {

/// Reads heads from [batch, sequence, columns], and gives them side by side in that form. The
/// halves (a, b) of each become (a cos - b sin, b cos + a sin).
///
/// The cosines and sines have one shape, which broadcasts to [batch, sequence, size]. With half
/// that size, they serve both halves.
struct FusedRotary {
  static constexpr std::string_view kName = "FusedRotary";
  static constexpr Signature kSignature{
      .inputs = {3, 3}, .types = {ElementType::F32}, .traits = Trait::Internal};
  static constexpr std::size_t kCosines = 1;
  static constexpr std::size_t kSines = 2;

  HeadView view;

  static void fields(auto& self, auto& visit) { HeadView::fields(self.view, "data", visit); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  /// Computes the tokens from `first` to before `last`, counted over the whole batch.
  void turn(Inputs in, std::int64_t first, std::int64_t last, Tensor& result) const;
};

}  // namespace ingot
