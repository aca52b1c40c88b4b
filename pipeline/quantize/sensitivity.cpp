#include "pipeline/quantize/sensitivity.h"

#include <cmath>

namespace ingot {
namespace {

/// 26 dB.
constexpr double kRuinousNoise = 2.5e-3;

/// Labels and indices have no SQNR that means anything.
bool is_poor(const OutputScore& output, double noise, const FallbackPolicy& policy) {
  const Fidelity& fidelity = output.verdict.fidelity;
  const bool holds_decisions = fidelity.elements > 0 && fidelity.decisions == fidelity.elements;
  return !holds_decisions && noise > std::pow(10, -policy.good_decibels / 10);
}

}  // namespace

std::vector<LayerHarm> measure_harm(const Candidates& candidates, const QuantizationPlan& plan,
                                    const Exam& exam, std::size_t samples) {
  // Weights cost size and memory traffic, and any float layer costs conversions around it.
  constexpr double kForWork = 0.7;
  constexpr double kForWeights = 0.2;
  constexpr double kForAnyLayer = 0.1;
  std::vector<std::size_t> quantized;
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    if (plan.layers[i].is_quantized()) quantized.push_back(i);
  }
  QuantizationPlan alone = with_float(plan, quantized, {});
  std::vector<LayerHarm> harms;
  for (const std::size_t index : quantized) {
    const LayerPlan& layer = alone.layers[index] = plan.layers[index];
    Runner runner = candidates.build(alone);
    LayerHarm& harm = harms.emplace_back(index);
    for (const OutputScore& output : take_exam(runner, exam, samples).outputs) {
      harm.noise.push_back(output.noise());
    }
    harm.cost = (kForWork * layer.work_share) + (kForWeights * layer.weight_share) +
                (kForAnyLayer / static_cast<double>(quantized.size()));
    alone.layers[index].keep_float({});
    candidates.context().progress("ranking layers", harms.size(), quantized.size());
  }
  return harms;
}

double weighted_harm(const LayerHarm& harm, const std::vector<double>& weights) {
  double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * harm.noise[i];
  return sum;
}

void rank_by_harm(std::vector<LayerHarm>& harms, const std::vector<double>& weights) {
  std::ranges::stable_sort(harms, std::greater(), [&](const LayerHarm& harm) {
    return weighted_harm(harm, weights) / harm.cost;
  });
}

std::vector<double> total_noise(const std::vector<LayerHarm>& harms) {
  std::vector<double> total(harms.front().noise.size());
  for (const LayerHarm& harm : harms) {
    std::ranges::transform(total, harm.noise, total.begin(), std::plus());
  }
  return total;
}

bool wants_fallback(const Scores& scores, const FallbackPolicy& policy) {
  return std::ranges::any_of(scores.outputs, [&](const OutputScore& output) {
    return is_poor(output, output.noise(), policy);
  });
}

std::vector<std::size_t> layers_to_fall_back(const QuantizationPlan& plan, const Scores& scores,
                                             std::vector<LayerHarm> harms,
                                             const FallbackPolicy& policy) {
  // Less of the noise than this is not felt.
  constexpr double kLeastHarm = 0.01;
  const std::vector<double> total = total_noise(harms);
  std::vector<double> left = total;
  double int8_share = plan.int8_share();
  const double least_share =
      policy.least_int8_share * (int8_share >= policy.least_int8_share ? 1 : int8_share);
  std::vector<std::size_t> chosen;
  const auto is_int8 = [&](const LayerHarm& harm) { return plan.layers[harm.layer].is_int8(); };
  while (harms.size() > 1) {
    std::vector<double> weights(total.size());
    for (std::size_t i = 0; i < total.size(); ++i) {
      const OutputScore& output = scores.outputs[i];
      weights[i] = is_poor(output, output.noise() * left[i] / total[i], policy) ? 1 / total[i] : 0;
    }
    const auto work_of = [&](const LayerHarm& harm) {
      return is_int8(harm) ? plan.layers[harm.layer].work_share : 0;
    };
    const bool is_last_int8 = std::ranges::count_if(harms, is_int8) == 1;
    const auto is_worth_it = [&](const LayerHarm& harm) {
      if (is_last_int8 && is_int8(harm)) return false;
      for (std::size_t i = 0; i < total.size(); ++i) {
        const double share = weights[i] * harm.noise[i];
        const bool is_bargain = share >= std::max(kLeastHarm, policy.least_bargain * harm.cost) &&
                                int8_share - work_of(harm) >= least_share;
        const bool ruins =
            share > 0 && harm.noise[i] > kRuinousNoise && 2 * harm.noise[i] > left[i];
        if (is_bargain || ruins) return true;
      }
      return false;
    };
    rank_by_harm(harms, weights);
    const auto next = std::ranges::find_if(harms, is_worth_it);
    if (next == harms.end()) break;
    chosen.push_back(next->layer);
    int8_share -= work_of(*next);
    std::ranges::transform(left, next->noise, left.begin(), std::minus());
    harms.erase(next);
  }
  return chosen;
}

}  // namespace ingot
