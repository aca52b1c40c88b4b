// What calibration learned about a model's activations.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace ingot {

struct TensorStatistics {
  float low = 0;
  float high = 0;
  /// The mean of each index of axis 1. Empty if it is not known.
  std::vector<double> channel_means;
};

/// By the name of the original tensor. The bounds are finite.
using Profile = std::map<std::string, TensorStatistics>;

}  // namespace ingot
