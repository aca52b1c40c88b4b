#include "pipeline/quantize/sensitivity.h"

namespace ingot {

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
  QuantizationPlan alone = all_float(plan, {});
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

}  // namespace ingot
