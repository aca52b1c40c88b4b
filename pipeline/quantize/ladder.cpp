#include "pipeline/quantize/ladder.h"

#include <numeric>

namespace ingot {
namespace {

/// The share of a layer's noise that is left in int16.
constexpr double kLeftInInt16 = 1e-4;
/// int8, int16 and f32 take time and bytes as 1 to 2 to 4.
constexpr double kCostOfInt16 = 1.0 / 3;

double cost_in_float(const LayerPlan& layer, std::size_t layers) {
  // Weights cost size and memory traffic, and any layer costs conversions around it.
  constexpr double kForWork = 0.7;
  constexpr double kForWeights = 0.2;
  constexpr double kForAnyLayer = 0.1;
  return (kForWork * layer.work_share) + (kForWeights * layer.weight_share) +
         (kForAnyLayer / static_cast<double>(layers));
}

double noise_left(std::span<const Climb> steps, std::size_t output) {
  constexpr double kRoundingInF32 = 1e-10;
  double left = 1;
  for (const Climb& step : steps) left -= step.relief[output];
  return std::max(left, kRoundingInF32);
}

}  // namespace

std::vector<Climb> ladder_for(const QuantizationPlan& plan, const std::vector<LayerHarm>& harms,
                              const std::vector<double>& weights) {
  std::vector<double> total(weights.size());
  for (const LayerHarm& harm : harms)
    std::ranges::transform(total, harm.noise, total.begin(), std::plus());
  std::vector<Climb> steps;
  for (const LayerHarm& harm : harms) {
    const LayerPlan& layer = plan.layers[harm.layer];
    const auto add = [&](bool to_float, double of_noise, double of_cost) {
      Climb& step = steps.emplace_back(harm.layer, to_float);
      for (std::size_t i = 0; i < total.size(); ++i)
        step.relief.push_back(total[i] > 0 ? of_noise * harm.noise[i] / total[i] : 0);
      step.cost = of_cost * cost_in_float(layer, harms.size());
    };
    if (layer.suits_int16 && !layer.has_sixteen_bits) {
      add(false, 1 - kLeftInInt16, kCostOfInt16);
      add(true, kLeftInInt16, 1 - kCostOfInt16);
    } else {
      add(true, 1, 1);
    }
  }
  std::ranges::stable_sort(steps, std::greater(), [&](const Climb& step) {
    return std::inner_product(weights.begin(), weights.end(), step.relief.begin(), 0.0) / step.cost;
  });
  return steps;
}

QuantizationPlan climbed(QuantizationPlan plan, std::span<const Climb> steps,
                         const std::string& reason) {
  for (const Climb& step : steps) {
    LayerPlan& layer = plan.layers[step.layer];
    if (step.to_float) {
      layer.keep_float(reason);
    } else if (layer.is_quantized()) {
      layer.use_int16(reason);
    }
  }
  return plan;
}

double cost_of(std::span<const Climb> steps) {
  double cost = 0;
  for (const Climb& step : steps) cost += step.cost;
  return cost;
}

std::vector<double> predicted_excess(std::vector<double> excess, std::span<const Climb> from,
                                     std::span<const Climb> to) {
  for (std::size_t i = 0; i < excess.size(); ++i)
    excess[i] *= noise_left(to, i) / noise_left(from, i);
  return excess;
}

}  // namespace ingot
