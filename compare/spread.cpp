#include "compare/spread.h"

#include <numeric>

namespace ingot {
namespace {

/// Fewer values tell too little of their spread.
constexpr std::int64_t kLeastValues = 8;
/// A shorter sample may be near the mean by chance.
constexpr std::int64_t kLongSample = 16;
/// Channels are on different scales where the next louder one has this many times the power.
constexpr double kScaleGap = 16;

double per_element(double power, const PartSums& part) {
  return power / static_cast<double>(std::max<std::int64_t>(part.elements, 1));
}

double power_about(const PartSums& part, double centre) {
  return part.reference_power - (2 * centre * part.reference_sum) +
         (static_cast<double>(part.elements) * centre * centre);
}

/// About its own mean. All of its power if it is constant or short.
double spread_power(const PartSums& part) {
  constexpr double kRounding = 1e-13;
  const double power = power_about(part, per_element(part.reference_sum, part));
  const bool varies = part.elements >= kLeastValues && power > kRounding * part.reference_power;
  return varies ? power : part.reference_power;
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

void keep_worse(std::optional<GroupFidelity>& worst, const GroupFidelity& group) {
  if (!worst || group.sqnr_db < worst->sqnr_db) worst = group;
}

/// A channel that a Relu nearly always silences has no scale of its own.
std::vector<std::int64_t> live_channels(std::span<const PartSums> parts) {
  std::vector<std::int64_t> channels;
  for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
    if (2 * parts[i].zeros < parts[i].elements) channels.push_back(i);
  }
  std::ranges::stable_sort(channels, {}, [&](std::int64_t i) { return spread_power(parts[i]); });
  return channels;
}

void add_groups(const ChannelSums& channels, SpreadFigures& spread) {
  constexpr double kOutstandingError = 16;
  // One large error is a matter of its sample.
  constexpr double kManyErrors = 3;
  const auto& [axis, parts] = channels;
  const std::vector<std::int64_t> order = live_channels(parts);
  std::vector<double> errors;
  for (const std::int64_t i : order) errors.push_back(parts[i].error_power);
  const double usual_error = median_of(errors);
  PartSums sums;
  GroupFidelity group{.axis = axis, .first = INT64_MAX};
  for (std::size_t at = 0; at < order.size(); ++at) {
    const PartSums& part = parts[order[at]];
    const double power = spread_power(part);
    if (part.error_power >
        std::max(kOutstandingError * usual_error, kManyErrors * std::pow(part.max_abs_error, 2)))
      keep_worse(spread.worst_channel,
                 {{sqnr_of(power, part.error_power), part.max_abs_error}, axis, order[at], 1});
    sums.add({.reference_power = power,
              .error_power = part.error_power,
              .max_abs_error = part.max_abs_error,
              .elements = part.elements});
    group.first = std::min(group.first, order[at]);
    ++group.channels;
    const bool is_last = at + 1 == order.size();
    if (!is_last &&
        (spread_power(parts[order[at + 1]]) <= kScaleGap * power || sums.elements < kLeastValues)) {
      continue;
    }
    group.sqnr_db = sums.fidelity().sqnr_db;
    group.max_abs_error = sums.max_abs_error;
    if (group.channels < std::ssize(order) && sums.elements >= kLeastValues)
      keep_worse(spread.worst_group, group);
    sums = {};
    group = {.axis = axis, .first = INT64_MAX};
  }
}

void add_samples(std::span<const PartSums> samples, SpreadFigures& spread) {
  std::vector<double> means;
  for (const PartSums& it : samples) {
    if (it.elements > 0) means.push_back(per_element(it.reference_sum, it));
  }
  const double centre = std::ssize(means) >= kLeastValues ? median_of(means) : 0;
  const auto own_power = [&](const PartSums& it) {
    return per_element(it.elements >= kLongSample ? it.reference_power : power_about(it, centre),
                       it);
  };
  std::vector<double> powers;
  for (const PartSums& it : samples) {
    if (it.elements > 0 && own_power(it) > 0) powers.push_back(own_power(it));
  }
  if (powers.empty()) return;
  const double usual = median_of(powers);
  for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
    const PartSums& it = samples[i];
    if (it.elements == 0) continue;
    const bool has_own_scale = it.elements >= kLongSample && it.reference_power > 0;
    const double decibels = sqnr_of(has_own_scale ? own_power(it) : std::max(own_power(it), usual),
                                    per_element(it.error_power, it));
    ++spread.samples;
    spread.weak_samples += decibels < kWeakSqnr;
    spread.lost_samples += decibels < kLostSqnr;
    spread.plainly_lost_samples += decibels < kLostSqnr && it.max_abs_error > kPlainError;
    if (!spread.worst_sample || decibels < spread.worst_sample->sqnr_db)
      spread.worst_sample = {{decibels, it.max_abs_error}, i};
  }
}

}  // namespace

SpreadFigures spread_of(std::span<const PartSums> samples, std::span<const ChannelSums> axes) {
  PartSums all;
  for (const PartSums& sample : samples) all.add(sample);
  SpreadFigures spread;
  spread.about_mean_db = spread.about_channels_db = sqnr_of(spread_power(all), all.error_power);
  for (const ChannelSums& channels : axes) {
    add_groups(channels, spread);
    if (all.elements < kLeastValues * std::ssize(channels.parts)) continue;
    double power = 0;
    for (const PartSums& part : channels.parts) power += spread_power(part);
    spread.about_channels_db = std::min(spread.about_channels_db, sqnr_of(power, all.error_power));
  }
  add_samples(samples, spread);
  if (!(all.error_power > 0 && all.reference_power > 0) || std::isinf(all.error_power))
    return spread;
  for (const PartSums& it : samples) {
    spread.noise_error += std::pow(
        (it.error_power / all.error_power) - (it.reference_power / all.reference_power), 2);
  }
  spread.noise_error = std::sqrt(spread.noise_error);
  return spread;
}

}  // namespace ingot
