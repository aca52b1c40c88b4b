// Bounds on an output's fidelity, and how it misses them.
#pragma once

#include "compare/fidelity.h"

namespace ingot {

struct Criteria {
  /// The one with which the fidelity was measured.
  std::optional<Tolerance> tolerance;
  std::optional<double> min_sqnr;
  std::optional<double> min_agreement;
  /// Whether one ruined sample or channel fails, however small it is. Needs a tolerance.
  bool judges_parts = false;
};

/// Each bound that it misses, in words. Another type or shape, and NaN or infinity on one side
/// only, fail whatever the criteria.
std::vector<std::string> failures_of(const Fidelity& fidelity, const Criteria& criteria);

}  // namespace ingot
