#include "pipeline/quantize/aim.h"

#include <cmath>

namespace ingot {
namespace {

double power_of(double decibels) { return std::pow(10, decibels / 10); }

double excess_if(bool is_missed) { return is_missed ? 2 : 0.5; }

/// What new data may add to the noise that some samples showed, as a factor. The search picks the
/// plans that those flatter, and a rare sample has far more noise than the usual ones.
double doubt_of(const Fidelity& fidelity) {
  constexpr double kStandardErrors = 2;
  constexpr double kForFewSamples = 5;
  if (!fidelity.spread) return 1;
  return 1 + (kStandardErrors * fidelity.spread->noise_error) +
         (kForFewSamples /
          static_cast<double>(std::max<std::int64_t>(fidelity.spread->samples, 1)));
}

/// The share of decisions that change, from how far the leads move and how large they are. Leads
/// spread about exponentially, so the share is the mean loss of lead over the mean lead.
double expected_changes(const ClassFigures& fitted, const ClassFigures& telling) {
  constexpr double kMeanLossInErrors = 0.4;
  const double mean_lead = ((fitted.mean_lead * static_cast<double>(fitted.decisions)) +
                            (telling.mean_lead * static_cast<double>(telling.decisions))) /
                           static_cast<double>(fitted.decisions + telling.decisions);
  const double error = std::max(fitted.lead_error, telling.lead_error);
  return error > 0 ? std::min(kMeanLossInErrors * error / mean_lead, 1.0) : 0;
}

/// In decibels, how far above the standard an output's SQNR is to be.
double room_for(Standard standard, bool is_stream) {
  constexpr double kUsual = 3;
  constexpr double kForFourBits = 2;
  constexpr double kForStream = 10;
  if (standard == Standard::Int4) return kForFourBits;
  return is_stream ? kForStream : kUsual;
}

/// Of the bounds that the standard has, with room.
double excess_of_part(const OutputScore& output, Standard standard, bool is_stream) {
  constexpr double kSampleRoom = 6;
  constexpr double kDivergenceRoom = 2;
  // Nothing else vouches for plain values, so their error is to stay below a twentieth.
  constexpr double kPlainDecibels = 27;
  const Fidelity& it = output.verdict.fidelity;
  if (it.kind == OutputKind::Ignore) return 0;
  const Fitness fitness = fitness_of(standard).value();
  double excess = output.verdict.failures.empty() ? 0 : excess_if(true);
  const auto raise = [&](double other) { excess = std::max(excess, other); };
  const auto halve_misses = [&](double share, double bound) {
    raise(std::pow(2 * (1 - share) / (1 - bound), 2));
  };
  if (const std::optional<double> least = least_telling_sqnr(it, fitness)) {
    raise(power_of(*least + room_for(standard, is_stream) - telling_sqnr(it)));
    if (standard != Standard::Int4 && !it.are_probabilities &&
        (it.kind == OutputKind::Values || it.is_guess))
      raise(power_of(kPlainDecibels - it.sqnr_db));
    if (it.spread && it.spread->worst_sample && judges_each_sample(it))
      raise(power_of(kLostSqnr + kSampleRoom - it.spread->worst_sample->sqnr_db));
  }
  if (it.kind == OutputKind::Classes && it.classes) {
    const ClassFigures& classes = *it.classes;
    raise(kDivergenceRoom * classes.divergence / fitness.max_divergence);
    // Text has so many close calls that only its divergence tells how much room there is.
    if (!classes.are_per_sample && !(standard == Standard::Int4 && classes.perplexities)) {
      halve_misses(
          1 - (static_cast<double>(classes.clear_changes) / static_cast<double>(classes.decisions)),
          fitness.min_agreement);
    }
    if (classes.mean_iou && classes.clear_changes > 0)
      halve_misses(*classes.mean_iou, 2 * fitness.min_match - 1);
  } else if (it.kind == OutputKind::Classes && it.agreement()) {
    halve_misses(*it.agreement(), fitness.min_match);
  }
  if (it.ranking) halve_misses(it.ranking->overlap, fitness.min_match);
  return excess;
}

/// Of the figures that need all samples to mean much.
double excess_of_whole(const Fidelity& fitted, const Fidelity& telling, Standard standard) {
  constexpr double kChangedDecisions = 0.02;
  constexpr double kMovedBoxes = 0.04;
  // The mean is steadier than the count, on which a search would find a lucky plan.
  constexpr double kMeanLossOfOverlap = 0.015;
  // Above this, the decisions that change were ties.
  constexpr double kAmpleDecibels = 32;
  if (standard == Standard::Int4) return 0;
  if (telling.kind == OutputKind::Classes && fitted.classes && telling.classes &&
      telling.classes->are_per_sample) {
    return std::min(
        std::pow(expected_changes(*fitted.classes, *telling.classes) / kChangedDecisions, 2),
        power_of(kAmpleDecibels - std::min(telling_sqnr(fitted), telling_sqnr(telling))));
  }
  if (!telling.holds_boxes) return 0;
  double boxes = 0;
  double moved = 0;
  double loss = 0;
  for (const Fidelity* part : {&fitted, &telling}) {
    boxes += static_cast<double>(part->detections->boxes);
    moved += static_cast<double>(part->detections->boxes - part->detections->kept_closely +
                                 part->detections->added);
    loss += static_cast<double>(part->detections->kept) * (1 - part->detections->mean_overlap);
    if (&fitted == &telling) break;
  }
  boxes = std::max(boxes, 1.0);
  return std::max(moved > 1 ? moved / (kMovedBoxes * boxes) : 0,
                  std::pow(loss / boxes / kMeanLossOfOverlap, 2));
}

double excess_of_budget(const Budget& budget, const OutputScore& fitted, const OutputScore& telling,
                        bool has_margin) {
  constexpr double kRoomForChanges = 1.5;
  const std::string& name = telling.verdict.name;
  double excess = 0;
  if (!budget.replaces_standard(telling)) return excess;
  for (const OutputScore* part : {&fitted, &telling}) {
    if (budget.limits_decisions(*part)) excess = std::max(excess, excess_if(false));
    if (const std::optional<double> decibels = budget.min_sqnr.of(name)) {
      const double doubt = has_margin && part == &telling ? doubt_of(part->verdict.fidelity) : 1;
      excess = std::max(excess, part->noise() * doubt * power_of(*decibels));
    }
    if (excess <= 1 && !budget.failures(*part).empty()) excess = excess_if(true);
  }
  const auto& classes = telling.verdict.fidelity.classes;
  if (!has_margin || !classes || !fitted.verdict.fidelity.classes) return excess;
  const double changes = expected_changes(*fitted.verdict.fidelity.classes, *classes);
  const auto limit_changes = [&](double most) {
    if (most > 0) excess = std::max(excess, std::pow(kRoomForChanges * changes / most, 2));
  };
  if (const auto agreement = budget.min_agreement.of(name)) limit_changes(1 - *agreement);
  // Nearly as many changes mend a decision as spoil one.
  if (const auto points = budget.max_drop.of(name); points && telling.accuracy)
    limit_changes(3 * *points / 100);
  return excess;
}

}  // namespace

std::vector<double> Aim::excess(const Trial& trial) const {
  constexpr double kFailure = 10;
  std::vector<double> all(trial.fitted.outputs.size(), kFailure);
  for (std::size_t i = 0; !trial.error && i < all.size(); ++i) {
    const OutputScore& fitted = trial.fitted.outputs[i];
    const OutputScore& telling = trial.telling().outputs[i];
    double excess = excess_of_budget(budget, fitted, telling, has_margin);
    if (standard && !budget.replaces_standard(telling)) {
      excess =
          std::max({excess, excess_of_part(fitted, *standard, is_stream),
                    excess_of_part(telling, *standard, is_stream),
                    excess_of_whole(fitted.verdict.fidelity, telling.verdict.fidelity, *standard)});
    }
    all[i] = excess;
  }
  return all;
}

}  // namespace ingot
