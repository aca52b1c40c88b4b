#include "passes/quantize/statistics/ranges.h"

#include <cmath>
#include <numeric>

namespace ingot {
namespace {

using Bins = std::vector<Histogram::Bin>;

/// The magnitudes of one sign, and the largest of them.
struct Side {
  Bins bins;
  double extent;
};

using Sides = std::array<Side, 2>;
using Bounds = std::array<double, 2>;

double count_of(const Bins& bins) {
  double count = 0;
  for (const Histogram::Bin& bin : bins) count += bin.count;
  return count;
}

/// The magnitude beyond which `outside` values lie, if they are spread evenly within a bin.
double bound_leaving(const Side& side, double outside) {
  if (outside < 1) return side.extent;
  for (const Histogram::Bin& bin : side.bins) {
    if (outside < bin.count) return std::lerp(bin.high, bin.low, outside / bin.count);
    outside -= bin.count;
  }
  return 0;
}

Bounds by_percentile(const Sides& sides, double zeros, double percentile) {
  const double total = zeros + count_of(sides[0].bins) + count_of(sides[1].bins);
  const double outside = total * (1 - (percentile / 100));
  return {bound_leaving(sides[0], outside), bound_leaving(sides[1], outside)};
}

double squared_error(const Sides& sides, const Bounds& bounds) {
  // Rounding errors cancel in the sums of later layers. Clipping errors all have one sign, and hit
  // the values that matter most.
  constexpr double kClippingWeight = 8;
  const double rounding = std::pow((bounds[0] + bounds[1]) / UINT8_MAX, 2) / 12;
  double error = 0;
  for (std::size_t sign = 0; sign < sides.size(); ++sign) {
    for (const Histogram::Bin& bin : sides[sign].bins) {
      const double value = std::min(std::midpoint(bin.low, bin.high), sides[sign].extent);
      const double clipped = std::max(value - bounds[sign], 0.0);
      error +=
          bin.count * (std::min(value * value, rounding) + (kClippingWeight * clipped * clipped));
    }
  }
  return error;
}

/// Improves one bound at a time.
Bounds by_squared_error(const Sides& sides) {
  constexpr int kRounds = 2;
  Bounds best{sides[0].extent, sides[1].extent};
  double least = squared_error(sides, best);
  for (int turn = 0; turn < 2 * kRounds; ++turn) {
    Bounds tried = best;
    for (const Histogram::Bin& bin : sides[turn % 2].bins) {
      tried[turn % 2] = std::min(bin.high, sides[turn % 2].extent);
      const double error = squared_error(sides, tried);
      if (error < least) std::tie(best, least) = std::pair(tried, error);
    }
  }
  return best;
}

/// The magnitudes of both signs, in `count` bins of equal width up to `extent`.
std::vector<double> even_bins(const Sides& sides, double extent, std::size_t count) {
  std::vector<double> even(count);
  const double per_unit = static_cast<double>(count) / extent;
  for (const Side& side : sides) {
    for (const Histogram::Bin& bin : side.bins) {
      const double high = std::min(bin.high * per_unit, static_cast<double>(count));
      const double low = std::min(bin.low * per_unit, high * (1 - 1e-9));
      for (auto at = static_cast<std::size_t>(low); static_cast<double>(at) < high; ++at) {
        const auto edge = static_cast<double>(at);
        even[at] += bin.count * (std::min(edge + 1, high) - std::max(edge, low)) / (high - low);
      }
    }
  }
  return even;
}

/// The Kullback-Leibler divergence between the first `kept` bins, with the rest added to the last,
/// and the same bins as `levels` steps can show them.
double divergence(const std::vector<double>& bins, std::size_t kept, std::size_t levels) {
  const double total = std::reduce(bins.begin(), bins.end());
  const double inside = std::reduce(bins.begin(), bins.begin() + std::ptrdiff_t(kept));
  double sum = 0;
  for (std::size_t level = 0; level < levels; ++level) {
    const auto first = bins.begin() + std::ptrdiff_t(level * kept / levels);
    const auto last = bins.begin() + std::ptrdiff_t((level + 1) * kept / levels);
    const auto filled = std::count_if(first, last, [](double count) { return count > 0; });
    const double shown = filled > 0 ? std::reduce(first, last) / double(filled) / inside : 0;
    for (auto bin = first; bin != last; ++bin) {
      const bool is_last = level + 1 == levels && bin + 1 == last;
      const double share = (*bin + (is_last ? total - inside : 0)) / total;
      if (share > 0) sum += share * std::log(share / shown);
    }
  }
  return sum;
}

Bounds by_entropy(const Sides& sides) {
  constexpr std::size_t kEvenBins = 2048;
  constexpr std::size_t kSearchStep = 8;
  const double extent = std::max(sides[0].extent, sides[1].extent);
  const std::size_t levels = sides[0].bins.empty() || sides[1].bins.empty() ? 256 : 128;
  const std::vector<double> bins = even_bins(sides, extent, kEvenBins);
  std::size_t best = kEvenBins;
  double least = divergence(bins, best, levels);
  // With one bin to a level, any shape would be shown without loss.
  for (std::size_t kept = kEvenBins - kSearchStep; kept >= 2 * levels; kept -= kSearchStep) {
    const double tried = divergence(bins, kept, levels);
    if (tried < least) std::tie(best, least) = std::pair(kept, tried);
  }
  const double bound = extent * static_cast<double>(best) / kEvenBins;
  return {bound, bound};
}

}  // namespace

Interval choose_range(const TensorStatistics& statistics, const RangeRule& rule) {
  const Interval& seen = statistics.range;
  if (statistics.headroom > 1)
    return {seen.low * statistics.headroom, seen.high * statistics.headroom};
  const Histogram& histogram = statistics.histogram;
  const Sides sides{{{histogram.bins(histogram.negative), std::max(-seen.low, 0.0F)},
                     {histogram.bins(histogram.positive), std::max(seen.high, 0.0F)}}};
  if (statistics.is_fixed || rule.method == RangeMethod::MinMax || seen.magnitude() == 0 ||
      (sides[0].bins.empty() && sides[1].bins.empty())) {
    return seen;
  }
  Bounds bounds{};
  if (rule.method == RangeMethod::Percentile) {
    bounds = by_percentile(sides, static_cast<double>(histogram.zeros), rule.percentile);
  } else {
    bounds = rule.method == RangeMethod::Entropy ? by_entropy(sides) : by_squared_error(sides);
  }
  const Interval chosen{std::clamp(static_cast<float>(-bounds[0]), seen.low, seen.high),
                        std::clamp(static_cast<float>(bounds[1]), seen.low, seen.high)};
  // A percentile of a sparse tensor can be zero, which would erase it.
  return chosen.magnitude() > 0 ? chosen : seen;
}

Quantization quantization_for(const Interval& range, bool symmetric) {
  // Products of this and a weight's scale are still normal floats.
  constexpr double kSmallestScale = 1e-18;
  const double low = std::min(range.low, 0.0F);
  const double high = std::max(range.high, 0.0F);
  if (symmetric && low < 0) {
    return {static_cast<float>(std::max(std::max(-low, high) / INT8_MAX, kSmallestScale)),
            -INT8_MIN};
  }
  const double scale = std::max((high - low) / UINT8_MAX, kSmallestScale);
  return {static_cast<float>(scale), std::lround(-low / scale)};
}

}  // namespace ingot
