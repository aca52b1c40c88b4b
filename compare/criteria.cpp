#include "compare/criteria.h"

#include "base/text.h"

namespace ingot {
namespace {

/// A count that is equal to a bound must not miss it by rounding.
constexpr double kRounding = 1e-9;

std::vector<std::string> ruined_parts(const Fidelity& fidelity, const Tolerance& tolerance) {
  std::vector<std::string> failures;
  const auto add = [&](const PartFidelity& part, const std::string& name) {
    if (part.max_abs_error <= tolerance.absolute) return;
    failures.push_back(formatted("{} has an SQNR of only {:.1f} dB", name, part.sqnr_db));
  };
  if (const auto& sample = fidelity.ruined_sample) {
    add(*sample, formatted("sample {} ({})", sample->index, quote(sample->name)));
  }
  if (const auto& channel = fidelity.ruined_channel) {
    add(*channel, formatted("channel {} of axis {}", channel->index, channel->axis));
  }
  return failures;
}

}  // namespace

std::vector<std::string> failures_of(const Fidelity& fidelity, const Criteria& criteria) {
  std::vector<std::string> failures;
  if (!fidelity.mismatch.empty()) failures.push_back(fidelity.mismatch);
  if (fidelity.nan_mismatches > 0) {
    failures.push_back("NaN on one side only, in " + counted(fidelity.nan_mismatches, "element"));
  }
  if (fidelity.infinity_mismatches > 0) {
    failures.push_back("infinity on one side only, in " +
                       counted(fidelity.infinity_mismatches, "element"));
  }
  if (criteria.tolerance && fidelity.outside_tolerance > 0) {
    failures.push_back(formatted("outside the tolerance in {} of {}", fidelity.outside_tolerance,
                                 counted(fidelity.elements, "element")));
  }
  if (criteria.min_sqnr && fidelity.sqnr_db < *criteria.min_sqnr) {
    failures.push_back(
        formatted("SQNR is {:.1f} dB, below {:g} dB", fidelity.sqnr_db, *criteria.min_sqnr));
  }
  const std::optional<double> agreement = fidelity.agreement();
  if (criteria.min_agreement && agreement && *agreement + kRounding < *criteria.min_agreement) {
    failures.push_back(formatted("agreement is {:.1f}%, below {:.4g}%", 100 * *agreement,
                                 100 * *criteria.min_agreement));
  }
  if (failures.empty() && criteria.judges_parts) return ruined_parts(fidelity, *criteria.tolerance);
  return failures;
}

}  // namespace ingot
