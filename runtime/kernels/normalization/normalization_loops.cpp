#include "runtime/kernels/normalization/normalization_loops.h"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

/// Stores `compute(read)` at each position, where `read(array)` reads that position of an array.
template <class Compute>
HWY_INLINE void fill(float* y, std::int64_t count, const Compute& compute) {
  for_each_vector(count, [&](std::size_t start, std::size_t lanes) HWY_ATTR {
    const auto read = [&](const float* array)
                          HWY_ATTR { return load(kFloatLanes, array + start, lanes); };
    store(compute(read), kFloatLanes, y + start, lanes);
  });
}

/// The mean of x - center, or of its square. Short blocks are added in double, which keeps the
/// error of a whole image's sum near that of a row's.
template <bool Squares>
HWY_INLINE double mean_deviation(const float* x, std::int64_t count, float center) {
  constexpr std::int64_t kBlock = 128 * kLanes;
  const Floats centers = splat(center);
  const auto add = [&](Floats sum, Floats values) HWY_ATTR {
    const Floats deviation = hn::Sub(values, centers);
    return Squares ? hn::MulAdd(deviation, deviation, sum) : hn::Add(sum, deviation);
  };
  double total = 0;
  for (std::int64_t i = 0; i < count;) {
    const std::int64_t end = std::min(i + kBlock, count);
    Floats first = hn::Zero(kFloatLanes);
    Floats second = first;
    Floats third = first;
    Floats fourth = first;
    for (; i + (4 * kLanes) <= end; i += 4 * kLanes) {
      first = add(first, hn::LoadU(kFloatLanes, x + i));
      second = add(second, hn::LoadU(kFloatLanes, x + i + kLanes));
      third = add(third, hn::LoadU(kFloatLanes, x + i + (2 * kLanes)));
      fourth = add(fourth, hn::LoadU(kFloatLanes, x + i + (3 * kLanes)));
    }
    for (; i + kLanes <= end; i += kLanes) first = add(first, hn::LoadU(kFloatLanes, x + i));
    if (i < end) second = add(second, hn::LoadNOr(centers, kFloatLanes, x + i, end - i));
    total += hn::ReduceSum(kFloatLanes, hn::Add(hn::Add(first, second), hn::Add(third, fourth)));
    i = end;
  }
  return total / static_cast<double>(count);
}

RunStatistics measure(const float* x, std::int64_t count, bool centers, float epsilon) {
  // Counting from the first value keeps a large offset out of the sum, and gives equal values
  // exactly their own mean.
  const float start = std::isfinite(x[0]) ? x[0] : 0;
  const float mean =
      centers ? static_cast<float>(start + mean_deviation<false>(x, count, start)) : 0;
  return {mean, static_cast<float>(1 / std::sqrt(mean_deviation<true>(x, count, mean) + epsilon))};
}

void normalize(const float* x, float* y, std::int64_t count, RunStatistics statistics, float bias) {
  const Floats mean = splat(statistics.mean);
  const Floats factor = splat(statistics.factor);
  const Floats shift = splat(bias);
  fill(y, count, [&](const auto& read) HWY_ATTR {
    return hn::MulAdd(hn::Sub(read(x), mean), factor, shift);
  });
}

/// As `measure`, for rows that are short enough to add up in f32. Each step goes through all rows.
HWY_INLINE void measure_short_rows(const RowNormalizer& op, const float* x, std::int64_t rows,
                                   RunStatistics* statistics) {
  const auto mean_of = [&]<bool Squares>(const float* row, float center) HWY_ATTR {
    const Floats centers = splat(center);
    const auto add = [&](Floats sum, Floats values) HWY_ATTR {
      const Floats deviation = hn::Sub(values, centers);
      return Squares ? hn::MulAdd(deviation, deviation, sum) : hn::Add(sum, deviation);
    };
    Floats first = splat(0);
    Floats second = first;
    std::int64_t at = 0;
    for (; at + (2 * kLanes) <= op.width; at += 2 * kLanes) {
      first = add(first, hn::LoadU(kFloatLanes, row + at));
      second = add(second, hn::LoadU(kFloatLanes, row + at + kLanes));
    }
    for (; at < op.width; at += kLanes)
      first = add(first, hn::LoadNOr(centers, kFloatLanes, row + at, op.width - at));
    return hn::ReduceSum(kFloatLanes, hn::Add(first, second)) / static_cast<float>(op.width);
  };
  for (std::int64_t i = 0; i < rows; ++i) {
    const float* row = x + (i * op.width);
    const float start = std::isfinite(row[0]) ? row[0] : 0;
    statistics[i].mean = op.centers ? start + mean_of.operator()<false>(row, start) : 0;
  }
  for (std::int64_t i = 0; i < rows; ++i)
    statistics[i].factor = mean_of.operator()<true>(x + (i * op.width), statistics[i].mean);
  for (std::int64_t i = 0; i < rows; ++i)
    statistics[i].factor = 1 / std::sqrt(statistics[i].factor + op.epsilon);
}

HWY_FLATTEN void normalize_rows(const RowNormalizer op, const float* x, float* y, std::int64_t rows,
                                RunStatistics* statistics) {
  if (op.band_rows() > 1) {
    measure_short_rows(op, x, rows, statistics);
  } else {
    statistics[0] = measure(x, op.width, op.centers, op.epsilon);
  }
  for (std::int64_t i = 0; i < rows; ++i, x += op.width, y += op.width) {
    const Floats mean = splat(statistics[i].mean);
    const Floats factor = splat(statistics[i].factor);
    fill(y, op.width, [&](const auto& read) HWY_ATTR {
      return hn::MulAdd(hn::Mul(hn::Sub(read(x), mean), factor), read(op.scale),
                        op.bias != nullptr ? read(op.bias) : hn::Zero(kFloatLanes));
    });
  }
}

/// Goes along the rows, so that memory is read in order.
HWY_FLATTEN void measure_by_column(const float* x, std::int64_t rows, std::int64_t columns,
                                   float* means, float* variances) {
  const Floats share = splat(1 / static_cast<float>(rows));
  std::fill_n(means, columns, 0.0F);
  std::fill_n(variances, columns, 0.0F);
  const float* const end = x + (rows * columns);
  for (const float* row = x; row != end; row += columns) {
    fill(means, columns, [&](const auto& read) HWY_ATTR {
      return hn::Add(read(means), hn::Sub(read(row), read(x)));
    });
  }
  fill(means, columns,
       [&](const auto& read) HWY_ATTR { return hn::MulAdd(read(means), share, read(x)); });
  for (const float* row = x; row != end; row += columns) {
    fill(variances, columns, [&](const auto& read) HWY_ATTR {
      const Floats deviation = hn::Sub(read(row), read(means));
      return hn::MulAdd(deviation, hn::Mul(deviation, share), read(variances));
    });
  }
}

void normalize_by_element(const float* x, float* y, std::int64_t count, const float* mean,
                          const float* factor, const float* bias) {
  fill(y, count, [&](const auto& read) HWY_ATTR {
    return hn::MulAdd(hn::Sub(read(x), read(mean)), read(factor), read(bias));
  });
}

void divide_by_window(const float* x, float* y, const LocalWindow& window) {
  // Nearly every model has this exponent, for which two roots are enough.
  constexpr float kUsualExponent = 0.75F;
  fill(y, window.area, [&](const auto& read) HWY_ATTR {
    Floats squares = hn::Zero(kFloatLanes);
    for (std::int64_t plane = 0; plane < window.plane_count; ++plane) {
      const Floats values = read(window.planes + (plane * window.area));
      squares = hn::MulAdd(values, values, squares);
    }
    const Floats base = hn::MulAdd(squares, splat(window.weight), splat(window.bias));
    if (window.exponent == kUsualExponent) {
      const Floats root = hn::Sqrt(base);
      return hn::Div(read(x), hn::Mul(root, hn::Sqrt(root)));
    }
    const Floats power = hn::Mul(hn::Log(kFloatLanes, base), splat(-window.exponent));
    const Floats at_infinity = splat(std::pow(INFINITY, -window.exponent));
    return hn::Mul(read(x), hn::IfThenElse(hn::IsFinite(base), hn::Exp(kFloatLanes, power),
                                           hn::IfThenElse(hn::IsNaN(base), base, at_infinity)));
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(measure);
HWY_EXPORT(normalize);
HWY_EXPORT(normalize_rows);
HWY_EXPORT(measure_by_column);
HWY_EXPORT(normalize_by_element);
HWY_EXPORT(divide_by_window);

RunStatistics measure_run(const float* x, std::int64_t count, bool centers, float epsilon) {
  return INGOT_DISPATCH(measure)(x, count, centers, epsilon);
}

void normalize_run(const float* x, float* y, std::int64_t count, RunStatistics statistics,
                   float bias) {
  INGOT_DISPATCH(normalize)(x, y, count, statistics, bias);
}

std::array<RunStatistics, RowNormalizer::kMostRows> RowNormalizer::operator()(
    const float* x, float* y, std::int64_t rows) const {
  std::array<RunStatistics, kMostRows> statistics{};
  INGOT_DISPATCH(normalize_rows)(*this, x, y, rows, statistics.data());
  return statistics;
}

void measure_columns(const float* x, std::int64_t rows, std::int64_t columns, float* means,
                     float* variances) {
  INGOT_DISPATCH(measure_by_column)(x, rows, columns, means, variances);
}

void normalize_each(const float* x, float* y, std::int64_t count, const float* mean,
                    const float* factor, const float* bias) {
  INGOT_DISPATCH(normalize_by_element)(x, y, count, mean, factor, bias);
}

void normalize_locally(const float* x, float* y, const LocalWindow& window) {
  INGOT_DISPATCH(divide_by_window)(x, y, window);
}

}  // namespace ingot
#endif
