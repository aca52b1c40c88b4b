// Whether an output that is rounded by design is still fit for its purpose. docs/tolerances.md
// gives the bounds.
#pragma once

#include "compare/fidelity.h"

namespace ingot {

struct Fitness {
  /// For plain values, against their spread. A kind with figures of its own may have less.
  double min_spread_db;
  /// Of class scores, near ties aside.
  double min_agreement;
  double max_divergence;
  /// Of labels, ranked ids, neighbours and boxes.
  double min_match;
};

/// The SQNR that speaks for the output: against its spread, or of a signal's spectrum. Quiet
/// channels count where they are far worse than the rest.
double telling_sqnr(const Fidelity& fidelity);

/// The least that this may be. Nothing if it is not judged.
std::optional<double> least_telling_sqnr(const Fidelity& fidelity, const Fitness& fitness);

/// Whether one lost sample fails the output.
bool judges_each_sample(const Fidelity& fidelity);

/// Each bound that the output misses, in words.
std::vector<std::string> failures_of(const Fidelity& fidelity, const Fitness& fitness);

/// Only those of its detections.
std::vector<std::string> failures_of(const DetectionFigures& figures, const Fitness& fitness);

/// A bound on a share, less two standard errors, so that one near tie among a few decides nothing.
double eased_share(double bound, std::int64_t count);

}  // namespace ingot
