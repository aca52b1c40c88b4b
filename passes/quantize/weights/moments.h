// The statistics of what a layer's weights are multiplied by.
#pragma once

#include "passes/quantize/layers.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// Some steps of a weight matrix's rows, whose correlations with each other are measured.
struct StepBlock {
  std::int64_t group = 0;
  std::vector<std::int64_t> steps;
};

/// Empty lists stand for inputs of which nothing is known.
struct InputMoments {
  /// For each step of each group.
  std::vector<double> mean;
  std::vector<double> variance;

  /// The blocks cover each step of each group once. Each has an f32 covariance matrix.
  std::vector<StepBlock> blocks;
  std::vector<Tensor> covariances;
  /// The vectors from which the covariances were estimated, and the samples that gave them.
  std::int64_t observations = 0;
  std::int64_t samples = 1;
};

/// Means and variances alone, from the statistics of the layer's data.
InputMoments channel_moments(const Layer& layer, const TensorStatistics& data);

/// None if the layer gains nothing from correlations.
std::vector<StepBlock> correlated_blocks(const Layer& layer);

/// Whether the statistics have the channels that the layer sums over, and speak for its usual rows.
bool knows_channels(const Layer& layer, const TensorStatistics& data);

}  // namespace ingot
