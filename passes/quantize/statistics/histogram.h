// A histogram whose bins grow with the magnitude, as floats do. Bin edges are fixed, so the counts
// do not depend on the order of the values, and two histograms merge exactly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ingot {

struct Histogram {
  static constexpr int kBinsPerOctave = 16;
  /// Magnitudes further below the peak than this count as zero.
  static constexpr int kBins = 24 * kBinsPerOctave;

  /// The largest magnitude. It lies in bin 0 of its sign, and the bins descend from there.
  float peak = 0;
  /// Bins that are left off the end are empty.
  std::vector<std::uint64_t> positive;
  std::vector<std::uint64_t> negative;
  std::uint64_t zeros = 0;

  /// Magnitudes beyond the peak's bin, such as masks, count as zero.
  static Histogram of(std::span<const float> values, float peak);

  void merge(const Histogram& other);
  bool empty() const { return zeros == 0 && positive.empty() && negative.empty(); }

  /// Magnitudes, with `low` < `high`.
  struct Bin {
    double low;
    double high;
    double count;
  };

  /// The bins of one sign that hold values, largest magnitude first.
  std::vector<Bin> bins(const std::vector<std::uint64_t>& side) const;
};

}  // namespace ingot
