// The error of each sample, channel or step of an output, and which of them stand out.
#pragma once

#include "compare/fidelity.h"

namespace ingot {

struct PartSums {
  double reference_power = 0;
  double error_power = 0;
  double max_abs_error = 0;
  std::int64_t elements = 0;

  /// Of one element. Empty for one that is the same mask, infinity or NaN on both sides.
  static PartSums of(double reference, double candidate);

  void add(const PartSums& other);
  PartFidelity fidelity() const;
};

/// The one with the lowest SQNR. A part that is zero but for rounding does not count.
std::optional<std::size_t> worst_part(std::span<const PartSums> parts);

/// The worst of those that are off by more than a percent, where rounding cannot be the cause: a
/// part may be small only because its terms cancel, but then its error is like that of the others.
std::optional<std::size_t> ruined_part(std::span<const PartSums> parts);

}  // namespace ingot
