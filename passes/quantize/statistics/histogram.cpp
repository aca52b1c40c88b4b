#include "passes/quantize/statistics/histogram.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace ingot {
namespace {

constexpr std::uint32_t kMantissaBits = 23;
constexpr std::uint32_t kDroppedBits =
    kMantissaBits - std::countr_zero(unsigned{Histogram::kBinsPerOctave});
constexpr std::uint32_t kSignShift = 31;

/// The exponent and the first bits of the mantissa, which ascend with the magnitude.
std::uint32_t code_of(float value) {
  return (std::bit_cast<std::uint32_t>(value) << 1U) >> (kDroppedBits + 1);
}

double edge_of(std::uint32_t code) { return std::bit_cast<float>(code << kDroppedBits); }

void trim(std::vector<std::uint64_t>& side) {
  while (!side.empty() && side.back() == 0) side.pop_back();
}

/// Adds the counts `shift` bins further down, and returns those that fall off the end.
std::uint64_t add_shifted(const std::vector<std::uint64_t>& counts, std::size_t shift,
                          std::vector<std::uint64_t>& side) {
  std::uint64_t dropped = 0;
  side.resize(Histogram::kBins);
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    (bin + shift < side.size() ? side[bin + shift] : dropped) += counts[bin];
  }
  trim(side);
  return dropped;
}

}  // namespace

Histogram Histogram::of(std::span<const float> values, float peak) {
  // Zeros come in long runs, which one counter would take one at a time.
  constexpr std::uint32_t kZeroCounters = 8;
  const std::uint32_t top = code_of(peak);
  const std::uint32_t used = std::min<std::uint32_t>(kBins, top);
  std::array<std::array<std::uint64_t, kBins + kZeroCounters>, 2> counts{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint32_t sign = std::bit_cast<std::uint32_t>(values[i]) >> kSignShift;
    ++counts[sign][std::min<std::uint32_t>(top - code_of(values[i]), used + (i % kZeroCounters))];
  }
  Histogram result{peak,
                   {counts[0].begin(), counts[0].begin() + used},
                   {counts[1].begin(), counts[1].begin() + used}};
  for (const auto& side : counts) {
    result.zeros = std::accumulate(side.begin() + used, side.end(), result.zeros);
  }
  trim(result.positive);
  trim(result.negative);
  return result;
}

void Histogram::merge(const Histogram& other) {
  Histogram sum{.peak = std::max(peak, other.peak)};
  for (const Histogram* part : {static_cast<const Histogram*>(this), &other}) {
    const std::size_t shift = code_of(sum.peak) - code_of(part->peak);
    sum.zeros += part->zeros + add_shifted(part->positive, shift, sum.positive) +
                 add_shifted(part->negative, shift, sum.negative);
  }
  *this = std::move(sum);
}

std::vector<Histogram::Bin> Histogram::bins(const std::vector<std::uint64_t>& side) const {
  const std::uint32_t top = code_of(peak);
  std::vector<Bin> result;
  for (std::uint32_t bin = 0; bin < side.size() && bin < top; ++bin) {
    if (side[bin] == 0) continue;
    result.push_back({edge_of(top - bin), edge_of(top - bin + 1), static_cast<double>(side[bin])});
  }
  return result;
}

}  // namespace ingot
