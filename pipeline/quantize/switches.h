// A model in which each layer's quantization can be switched on and off between runs.
#pragma once

#include "passes/quantize/plan.h"
#include "passes/stages.h"

namespace ingot {

/// Must outlive the model that it compiles.
class Switchboard {
 public:
  /// For a plan with so many layers.
  explicit Switchboard(std::size_t layers) : layers_(layers) {}

  /// `planned` is the model that the plan was made for.
  Model compile(const Model& planned, const QuantizationPlan& plan, const PassOptions& passes);

  /// The errors of these layers go on through the model. All others are only measured.
  void let_through(std::span<const std::size_t> layers);

  /// Call it after each run. Gives the sum of the own noises that were let through.
  double end_run();

  /// The layer's error as a share of its result's power, as a mean over the runs.
  double own_noise(std::size_t layer) const;

  /// Gives the exact or the rounded form of one tensor of a layer, and measures their difference.
  void choose(std::size_t layer, std::span<const float> exact, std::span<const float> rounded,
              std::span<float> result);

 private:
  struct Tally {
    bool is_on = false;
    /// In this run, and over the earlier ones.
    double noise = 0;
    double total_noise = 0;
  };

  std::vector<Tally> layers_;
  std::size_t runs_ = 0;
};

}  // namespace ingot
