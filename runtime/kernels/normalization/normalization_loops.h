// The vector loops of the normalizations. Except in `normalize_locally`, `y` may be `x`.
#pragma once

#include <algorithm>
#include <array>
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

/// What a layer normalization does to each row. `bias` may be null.
struct RowNormalizer {
  /// Short rows are taken together, so that the slow steps of one overlap with the others'.
  static constexpr std::int64_t kMostRows = 16;

  /// So many rows at a time stay in the first-level cache.
  std::int64_t band_rows() const {
    constexpr std::int64_t kBandElements = 2048;
    return std::clamp<std::int64_t>(kBandElements / width, 1, kMostRows);
  }

  /// For at most `band_rows()` rows.
  std::array<RunStatistics, kMostRows> operator()(const float* x, float* y,
                                                  std::int64_t rows) const;

  std::int64_t width;
  bool centers;
  float epsilon;
  const float* scale;
  const float* bias;
};

/// Where a band of rows goes as it is quantized. As many values are fetched from `upcoming`.
struct QuantizedBand {
  std::int64_t rows;
  std::int64_t width;
  std::uint8_t* codes;
  float* scales;  ///< Only if they are found at run time.
  const float* upcoming;
};

/// The mean and the variance of each column of a few dense rows.
void measure_columns(const float* x, std::int64_t rows, std::int64_t columns, float* means,
                     float* variances);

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
