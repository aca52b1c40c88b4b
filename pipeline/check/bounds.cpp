#include "pipeline/check/bounds.h"

#include "compare/breakdown.h"
#include "compare/standard.h"

namespace ingot {
namespace {

/// Twice the variants' error as a whole, and four times their worst element's.
constexpr double kBoundMarginDecibels = 6;
constexpr double kElementMargin = 4;
/// Below this, the error rivals the output, and its size is a matter of luck.
constexpr double kLeastSqnr = 3;
constexpr double kLeastAgreement = 0.5;

Fidelity fidelity_between(const Datum& expected, const Datum& found) {
  FidelityMeter meter;
  meter.add(expected, found);
  return meter.result();
}

/// Rounded, so that the last bits of a library's `exp` do not reach the file.
double next_power_of_two(double value) { return std::exp2(std::ceil(std::log2(value))); }

std::optional<double> least_sqnr(double variants_sqnr, const Fidelity& expected, Criteria usual) {
  if (variants_sqnr >= kExactSqnr && !usual.min_sqnr) return std::nullopt;
  const double rms = std::sqrt(expected.reference_power / static_cast<double>(expected.finite));
  if (!(rms > kUnderflow)) return std::nullopt;
  const double most = rms < kNearZero ? kTinyOutputSqnr : usual.min_sqnr.value_or(kExactSqnr);
  const double least = std::min(most, std::floor(variants_sqnr - kBoundMarginDecibels));
  return least >= kLeastSqnr ? std::optional(least) : std::nullopt;
}

}  // namespace

std::optional<Criteria> bounds_around(const Datum& expected, ElementType type,
                                      std::span<const Datum> variants) {
  double error = 0;
  double sqnr_db = kExactSqnr;
  double agreement = 1;
  for (const Datum& variant : variants) {
    const Fidelity fidelity = fidelity_between(expected, variant);
    if (!failures_of(fidelity, Criteria()).empty()) return std::nullopt;
    error = std::max(error, fidelity.max_abs_error);
    sqnr_db = std::min(sqnr_db, fidelity.sqnr_db);
    agreement = std::min(agreement, fidelity.agreement().value_or(1));
  }
  const Criteria usual = default_criteria(Standard::Fp32, type);
  if (holds_labels(type)) {
    if (error == 0) return usual;
    const double least = 1 - (kElementMargin * (1 - agreement));
    return least >= kLeastAgreement ? std::optional(Criteria{.min_agreement = least})
                                    : std::nullopt;
  }
  Tolerance tolerance = usual.tolerance.value();
  tolerance.absolute = std::max(tolerance.absolute, next_power_of_two(kElementMargin * error));
  if (!std::isfinite(tolerance.absolute)) return std::nullopt;
  return Criteria{tolerance, least_sqnr(sqnr_db, fidelity_between(expected, expected), usual)};
}

bool are_telling(const Criteria& criteria, const Datum& expected) {
  const bool is_exact = criteria.tolerance && criteria.tolerance->absolute == 0;
  return fidelity_between(expected, expected).finite > 0 &&
         (is_exact || criteria.min_sqnr || criteria.min_agreement);
}

}  // namespace ingot
