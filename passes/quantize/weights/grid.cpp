#include "passes/quantize/weights/grid.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "ir/partial_sums.h"

namespace ingot {
namespace {

/// Weights of one sign that share a bound. They all shrink by one factor if they do not fit.
struct Load {
  float sum = 0;
  /// The error if they shrank to nothing.
  float energy = 0;

  void add(float weight, float importance) {
    sum += weight;
    energy += importance * weight * weight;
  }
};

std::vector<Load> loads_of(std::span<const float> weights, std::span<const float> importance,
                           const Grid& grid) {
  const std::int64_t length = std::ssize(weights);
  std::vector<Load> loads(grid.pairs > 0 ? 2 * (run_of(length - 1, grid.pairs) + 2) : length);
  for (std::int64_t step = 0; step < length; ++step) {
    const std::int64_t index =
        grid.pairs > 0 ? (2 * run_of(step, grid.pairs)) + (weights[step] < 0) : step;
    loads[index].add(std::abs(weights[step]), importance[step]);
  }
  for (std::int64_t step = 2; grid.bounds_neighbours && step < length; step += 2) {
    if (weights[step] * weights[step - 1] <= 0) continue;
    loads.emplace_back().add(std::abs(weights[step]), importance[step]);
    loads.back().add(std::abs(weights[step - 1]), importance[step - 1]);
  }
  return loads;
}

}  // namespace

float best_scale(std::span<const float> weights, std::span<const float> importance,
                 const Grid& grid) {
  // Shrinking errs in the direction of the weights, in which real inputs tend to be strong.
  constexpr double kShrinkingWeight = 3;
  constexpr double kMostShrinking = 0.3;
  std::vector<Load> loads = loads_of(weights, importance, grid);
  const double rounding =
      std::reduce(importance.begin(), importance.end(), 0.0) / (12.0 * grid.largest * grid.largest);

  // With `bound` as the sum that just fits, the error is rounding * bound^2 plus, for each load
  // above it, energy * (1 - bound / sum)^2. That is convex, so Newton's steps rise to its minimum.
  double bound = kMostShrinking * std::ranges::max(loads, {}, &Load::sum).sum;
  for (std::size_t before = SIZE_MAX; loads.size() < before;) {
    before = loads.size();
    double pull = 0;
    double stiffness = rounding / kShrinkingWeight;
    for (const Load& load : loads) {
      if (load.sum <= bound) continue;
      pull += load.energy / load.sum;
      stiffness += load.energy / load.sum / load.sum;
    }
    bound = std::max(bound, pull / stiffness);
    std::erase_if(loads, [&](const Load& load) { return load.sum <= bound; });
  }
  return static_cast<float>(bound / grid.largest);
}

float best_block_scale(std::span<const float> weights, std::span<const float> importance,
                       const Grid& grid) {
  constexpr int kTries = 12;
  constexpr float kFirst = -0.9F;
  constexpr float kLast = 1.3F;
  using Tries = Eigen::Array<float, kTries, 1>;
  // The largest weight comes to lie near the lowest code.
  const float extreme = std::ranges::max(weights, {}, [](float it) { return std::abs(it); });
  const auto lowest = static_cast<float>(grid.lowest());
  const Tries factors = (lowest - Tries::LinSpaced(kFirst, kLast)) * std::copysign(1.0F, extreme);
  Tries errors = Tries::Zero();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Tries multiples = factors * weights[i];
    errors += importance[i] * (multiples - multiples.min(grid.largest).max(lowest).rint()).square();
  }
  Eigen::Index best = 0;
  (errors / factors.square()).minCoeff(&best);
  return 1 / factors[best];
}

}  // namespace ingot
