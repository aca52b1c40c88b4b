// The statistics that the normalizations' reference kernels share.
#pragma once

#include <numeric>
#include <span>

namespace ingot {

/// The mean and the population variance, which are NaN if there are no values.
struct Moments {
  double mean;
  double variance;

  /// Takes `center` for the mean.
  static Moments around(double center, std::span<const double> values) {
    double squares = 0;
    for (const double value : values) squares += (value - center) * (value - center);
    return {center, squares / static_cast<double>(values.size())};
  }

  static Moments of(std::span<const double> values) {
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    return around(sum / static_cast<double>(values.size()), values);
  }
};

}  // namespace ingot
