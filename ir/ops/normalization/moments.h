// The statistics that the normalizations' reference kernels share.
#pragma once

#include <cstdint>
#include <span>

namespace ingot {

/// The mean and the population variance, which are NaN if there are no values.
struct Moments {
  explicit Moments(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    for (const double value : values) mean += value;
    mean /= count;
    for (const double value : values) variance += (value - mean) * (value - mean);
    variance /= count;
  }

  double mean = 0;
  double variance = 0;
};

}  // namespace ingot
