#include "pipeline/quantize/fallback.h"

#include <cmath>

namespace ingot {
namespace {

/// Above 30 dB, quantization seldom changes a decision that was not a near tie.
constexpr FallbackPolicy kUsual{30, 0.9, 4};
/// Errors that are fed back build up over longer streams than calibration saw.
constexpr FallbackPolicy kWithState{34, 0, 0.5};

/// A layer that leaves 26 dB or less by itself, and causes most of the noise, ruins an output.
constexpr double kRuinousNoise = 2.5e-3;
/// A smaller share of the noise is not felt.
constexpr double kLeastHarm = 0.01;

/// Labels and indices have no SQNR that means anything.
bool falls_short(const OutputScore& output, double noise, const FallbackPolicy& policy) {
  const Fidelity& fidelity = output.verdict.fidelity;
  const bool holds_decisions = fidelity.elements > 0 && fidelity.decisions == fidelity.elements;
  return !holds_decisions && noise > std::pow(10, -policy.good_decibels / 10);
}

}  // namespace

FallbackPolicy fallback_policy(const QuantizationPlan& plan, bool carries_state) {
  FallbackPolicy policy = carries_state ? kWithState : kUsual;
  if (plan.int8_share() < policy.least_int8_share) policy.least_int8_share *= plan.int8_share();
  return policy;
}

bool wants_fallback(const Scores& scores, const FallbackPolicy& policy) {
  return std::ranges::any_of(scores.outputs, [&](const OutputScore& output) {
    return falls_short(output, output.noise(), policy);
  });
}

std::vector<std::size_t> layers_to_fall_back(const QuantizationPlan& plan, const Scores& scores,
                                             std::vector<LayerHarm> harms,
                                             const FallbackPolicy& policy) {
  const auto is_int8 = [&](const LayerHarm& harm) { return plan.layers[harm.layer].is_int8(); };
  const auto work_of = [&](const LayerHarm& harm) {
    return is_int8(harm) ? plan.layers[harm.layer].work_share : 0;
  };
  const std::vector<double> total = total_noise(harms);
  std::vector<double> left = total;
  double int8_share = plan.int8_share();
  std::vector<LayerHarm> chosen;
  // Noise beyond the layers' sum may go with the first of them, so it is left to the next
  // measurement.
  const auto is_short = [&](std::size_t output, double layers_noise) {
    const double measured = scores.outputs[output].noise();
    return falls_short(
        scores.outputs[output],
        chosen.empty() ? measured : layers_noise * std::min(measured / total[output], 1.0), policy);
  };
  while (harms.size() > 1) {
    // They turn noise into a share of an output's, and are zero for one that is good by now.
    std::vector<double> weights(total.size());
    for (std::size_t i = 0; i < total.size(); ++i)
      weights[i] = is_short(i, left[i]) ? 1 / total[i] : 0;
    const bool is_last_int8 = std::ranges::count_if(harms, is_int8) == 1;
    const auto is_worth_it = [&](const LayerHarm& harm) {
      if (is_last_int8 && is_int8(harm)) return false;
      for (std::size_t i = 0; i < total.size(); ++i) {
        const double share = weights[i] * harm.noise[i];
        const bool is_bargain = share >= std::max(kLeastHarm, policy.least_bargain * harm.cost) &&
                                int8_share - work_of(harm) >= policy.least_int8_share;
        const bool ruins =
            share > 0 && harm.noise[i] > kRuinousNoise && 2 * harm.noise[i] > left[i];
        if (is_bargain || ruins) return true;
      }
      return false;
    };
    rank_by_harm(harms, weights);
    const auto next = std::ranges::find_if(harms, is_worth_it);
    if (next == harms.end()) break;
    chosen.push_back(*next);
    int8_share -= work_of(*next);
    std::ranges::transform(left, next->noise, left.begin(), std::minus());
    harms.erase(next);
  }
  // A large layer that came last may have made cheap ones needless.
  std::vector<std::size_t> layers;
  for (const LayerHarm& harm : chosen) {
    bool is_needed = &harm == &chosen.back();
    for (std::size_t i = 0; i < total.size(); ++i)
      is_needed = is_needed || is_short(i, left[i] + harm.noise[i]);
    if (is_needed) {
      layers.push_back(harm.layer);
    } else {
      std::ranges::transform(left, harm.noise, left.begin(), std::plus());
    }
  }
  return layers;
}

}  // namespace ingot
