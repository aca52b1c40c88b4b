#pragma once

#include "ir/operator.h"

namespace ingot {

/// Finds the tokens of a batch on which no output depends: bool [batch, sequence, 1].
///
/// Input 0 has the shape [batch, sequence, ...], and only that is read. Then come the masks that
/// attention adds to its scores, each of which broadcasts to [batch, heads, queries, sequence]. The
/// other inputs are factors that broadcast to [batch, sequence, columns]. A token is padding if
/// every mask hides it, every factor is zero for it, and it is at none of the `kept` positions.
struct FusedPadding {
  static constexpr std::string_view kName = "FusedPadding";
  static constexpr Signature kSignature{
      .inputs = {2, kVariadic}, .types = kAllTypes, .traits = Trait::Internal};

  /// A mask at most this hides a key, if the query has another whose mask is at least `kShows`.
  static constexpr float kHides = -1e4F;
  static constexpr float kShows = -1e2F;

  std::int64_t masks = 1;
  /// Negative ones count from the end.
  Extents kept;

  static void fields(auto& self, auto& visit) {
    visit("masks", self.masks);
    visit("kept", self.kept);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
