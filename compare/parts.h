// The error of each sample, channel or step of an output, and which of them stand out.
#pragma once

#include "compare/fidelity.h"

namespace ingot {

struct PartSums {
  double reference_power = 0;
  double error_power = 0;
  double max_abs_error = 0;
  std::int64_t elements = 0;
  /// Of the reference.
  double reference_sum = 0;
  std::int64_t zeros = 0;

  /// Of one element. Empty for one that is the same mask, infinity or NaN on both sides.
  static PartSums of(double reference, double candidate) {
    if (!std::isfinite(reference) || !std::isfinite(candidate)) {
      const bool are_alike =
          reference == candidate || (std::isnan(reference) && std::isnan(candidate));
      return are_alike ? PartSums() : PartSums{0, HUGE_VAL, HUGE_VAL, 1};
    }
    const double error = std::abs(candidate - reference);
    if (are_masks(reference, error)) return {};
    return {reference * reference, error * error, error, 1, reference, reference == 0};
  }

  void add(const PartSums& other) {
    reference_power += other.reference_power;
    error_power += other.error_power;
    max_abs_error = std::max(max_abs_error, other.max_abs_error);
    elements += other.elements;
    reference_sum += other.reference_sum;
    zeros += other.zeros;
  }

  PartFidelity fidelity() const;
};

/// The one with the lowest SQNR. A part that is zero but for rounding does not count.
std::optional<std::size_t> worst_part(std::span<const PartSums> parts);

/// The worst of those that are off by more than a percent, where rounding cannot be the cause: a
/// part may be small only because its terms cancel, but then its error is like that of the others.
std::optional<std::size_t> ruined_part(std::span<const PartSums> parts);

}  // namespace ingot
