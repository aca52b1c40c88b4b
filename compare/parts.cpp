#include "compare/parts.h"

#include <functional>
#include <limits>

namespace ingot {
namespace {

constexpr double kSoundSqnr = 40;
/// A few roundings of a number near 1, as in the tails of a sigmoid.
constexpr double kRoundingError = 4e-7;
/// Rounding errors stay within this multiple of their median.
constexpr double kErrorSpread = 16;

double rms_error(const PartSums& part) {
  return part.elements > 0 ? std::sqrt(part.error_power / static_cast<double>(part.elements)) : 0;
}

std::optional<std::size_t> worst_of(std::span<const PartSums> parts,
                                    const std::function<bool(const PartSums&)>& counts) {
  std::optional<std::size_t> worst;
  double lowest = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const double decibels = parts[i].fidelity().sqnr_db;
    if (decibels < lowest && counts(parts[i])) {
      worst = i;
      lowest = decibels;
    }
  }
  return worst;
}

}  // namespace

PartFidelity PartSums::fidelity() const {
  return {sqnr_of(reference_power, error_power), max_abs_error};
}

std::optional<std::size_t> worst_part(std::span<const PartSums> parts) {
  return worst_of(parts, [](const PartSums& part) {
    return part.reference_power > 0 || rms_error(part) > kRoundingError;
  });
}

std::optional<std::size_t> ruined_part(std::span<const PartSums> parts) {
  const auto is_sound = [](const PartSums& part) { return part.fidelity().sqnr_db >= kSoundSqnr; };
  std::vector<double> errors;
  for (const PartSums& part : parts) {
    if (part.reference_power > 0 && is_sound(part)) errors.push_back(rms_error(part));
  }
  std::ranges::sort(errors);
  const double usual_error = errors.empty() ? 0 : errors[errors.size() / 2];
  return worst_of(parts, [&](const PartSums& part) {
    return !is_sound(part) &&
           rms_error(part) > std::max(kRoundingError, kErrorSpread * usual_error);
  });
}

}  // namespace ingot
