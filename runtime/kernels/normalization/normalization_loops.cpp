#include "runtime/kernels/normalization/normalization_loops.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/normalization/normalization_loops.cpp"
#include <hwy/foreach_target.h>
// These two must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag;
constexpr std::int64_t kLanes = hn::MaxLanes(kTag);
using Floats = hn::Vec<hn::ScalableTag<float>>;

/// Stores `compute(load)` at each position, where `load(array)` reads that position of an array.
template <class Compute>
HWY_INLINE void fill(float* y, std::int64_t count, const Compute& compute) {
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(compute([&](const float* array) { return hn::LoadU(kTag, array + i); }), kTag, y + i);
  }
  if (i == count) return;
  const auto load = [&](const float* array) { return hn::LoadN(kTag, array + i, count - i); };
  hn::StoreN(compute(load), kTag, y + i, count - i);
}

/// The mean of x - center, or of its square. Short blocks are added in double, which keeps the
/// error of a whole image's sum near that of a row's.
template <bool Squares>
HWY_INLINE double mean_deviation(const float* x, std::int64_t count, float center) {
  constexpr std::int64_t kBlock = 128 * kLanes;
  const Floats centers = hn::Set(kTag, center);
  const auto add = [&](Floats sum, Floats values) {
    const Floats deviation = hn::Sub(values, centers);
    return Squares ? hn::MulAdd(deviation, deviation, sum) : hn::Add(sum, deviation);
  };
  double total = 0;
  for (std::int64_t i = 0; i < count;) {
    const std::int64_t end = std::min(i + kBlock, count);
    Floats first = hn::Zero(kTag);
    Floats second = first;
    Floats third = first;
    Floats fourth = first;
    for (; i + (4 * kLanes) <= end; i += 4 * kLanes) {
      first = add(first, hn::LoadU(kTag, x + i));
      second = add(second, hn::LoadU(kTag, x + i + kLanes));
      third = add(third, hn::LoadU(kTag, x + i + (2 * kLanes)));
      fourth = add(fourth, hn::LoadU(kTag, x + i + (3 * kLanes)));
    }
    for (; i + kLanes <= end; i += kLanes) first = add(first, hn::LoadU(kTag, x + i));
    if (i < end) second = add(second, hn::LoadNOr(centers, kTag, x + i, end - i));
    total += hn::ReduceSum(kTag, hn::Add(hn::Add(first, second), hn::Add(third, fourth)));
    i = end;
  }
  return total / static_cast<double>(count);
}

RunStatistics measure(const float* x, std::int64_t count, bool centers, float epsilon) {
  // Counting from the first value keeps a large offset out of the sum, and gives equal values
  // exactly their own mean.
  const float mean = centers ? static_cast<float>(x[0] + mean_deviation<false>(x, count, x[0])) : 0;
  return {mean, static_cast<float>(1 / std::sqrt(mean_deviation<true>(x, count, mean) + epsilon))};
}

void normalize(const float* x, float* y, std::int64_t count, RunStatistics statistics, float bias) {
  const Floats mean = hn::Set(kTag, statistics.mean);
  const Floats factor = hn::Set(kTag, statistics.factor);
  const Floats shift = hn::Set(kTag, bias);
  fill(y, count, [&](const auto& load) { return hn::MulAdd(hn::Sub(load(x), mean), factor, shift); });
}

void normalize_and_scale(const float* x, float* y, std::int64_t count, RunStatistics statistics,
                         const float* scale, const float* bias) {
  const Floats mean = hn::Set(kTag, statistics.mean);
  const Floats factor = hn::Set(kTag, statistics.factor);
  fill(y, count, [&](const auto& load) {
    return hn::MulAdd(hn::Mul(hn::Sub(load(x), mean), factor), load(scale),
                      bias != nullptr ? load(bias) : hn::Zero(kTag));
  });
}

void normalize_by_element(const float* x, float* y, std::int64_t count, const float* mean,
                          const float* factor, const float* bias) {
  fill(y, count, [&](const auto& load) {
    return hn::MulAdd(hn::Sub(load(x), load(mean)), load(factor), load(bias));
  });
}

void divide_by_window(const float* x, float* y, const LocalWindow& window) {
  // Nearly every model has this exponent, for which two roots are enough.
  constexpr float kUsualExponent = 0.75F;
  fill(y, window.area, [&](const auto& load) {
    Floats squares = hn::Zero(kTag);
    for (std::int64_t plane = 0; plane < window.plane_count; ++plane) {
      const Floats values = load(window.planes + (plane * window.area));
      squares = hn::MulAdd(values, values, squares);
    }
    const Floats base = hn::MulAdd(squares, hn::Set(kTag, window.weight), hn::Set(kTag, window.bias));
    if (window.exponent == kUsualExponent) {
      const Floats root = hn::Sqrt(base);
      return hn::Div(load(x), hn::Mul(root, hn::Sqrt(root)));
    }
    const Floats power = hn::Mul(hn::Log(kTag, base), hn::Set(kTag, -window.exponent));
    return hn::Mul(load(x), hn::Exp(kTag, power));
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ingot {

HWY_EXPORT(measure);
HWY_EXPORT(normalize);
HWY_EXPORT(normalize_and_scale);
HWY_EXPORT(normalize_by_element);
HWY_EXPORT(divide_by_window);

RunStatistics measure_run(const float* x, std::int64_t count, bool centers, float epsilon) {
  return HWY_DYNAMIC_DISPATCH(measure)(x, count, centers, epsilon);
}

void normalize_run(const float* x, float* y, std::int64_t count, RunStatistics statistics,
                   float bias) {
  HWY_DYNAMIC_DISPATCH(normalize)(x, y, count, statistics, bias);
}

void normalize_and_scale_run(const float* x, float* y, std::int64_t count, RunStatistics statistics,
                             const float* scale, const float* bias) {
  HWY_DYNAMIC_DISPATCH(normalize_and_scale)(x, y, count, statistics, scale, bias);
}

void normalize_each(const float* x, float* y, std::int64_t count, const float* mean,
                    const float* factor, const float* bias) {
  HWY_DYNAMIC_DISPATCH(normalize_by_element)(x, y, count, mean, factor, bias);
}

void normalize_locally(const float* x, float* y, const LocalWindow& window) {
  HWY_DYNAMIC_DISPATCH(divide_by_window)(x, y, window);
}

}  // namespace ingot
#endif
