// The vector loops of the normalizations. Except in `normalize_locally`, `y` may be `x`.
#pragma once

#include <cstdint>

namespace ingot {

/// Subtracting the mean and multiplying by the factor normalizes a run of values.
struct RunStatistics {
  float mean;
  float factor;
};

/// The factor is 1 / sqrt(variance + epsilon). Unless it `centers`, the mean is taken to be zero.
RunStatistics measure_run(const float* x, std::int64_t count, bool centers, float epsilon);

/// y = (x - mean) * factor + bias.
void normalize_run(const float* x, float* y, std::int64_t count, RunStatistics statistics,
                   float bias);

/// y[i] = (x[i] - mean) * factor * scale[i] + bias[i], where `bias` may be null.
void normalize_and_scale_run(const float* x, float* y, std::int64_t count, RunStatistics statistics,
                             const float* scale, const float* bias);

/// y[i] = (x[i] - mean[i]) * factor[i] + bias[i].
void normalize_each(const float* x, float* y, std::int64_t count, const float* mean,
                    const float* factor, const float* bias);

/// Neighbouring planes of `area` values, and the divisor (bias + weight * sum of their squares) ^
/// exponent. Its base must be positive.
struct LocalWindow {
  const float* planes;
  std::int64_t plane_count;
  std::int64_t area;
  float bias;
  float weight;
  float exponent;
};

/// Divides one plane by the window's divisor.
void normalize_locally(const float* x, float* y, const LocalWindow& window);

}  // namespace ingot
