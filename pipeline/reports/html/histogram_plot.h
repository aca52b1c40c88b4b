// A tensor's histogram beside the range that its codes cover, ready to be drawn.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

struct HistogramPlot {
  static constexpr int kBars = 80;

  /// Holds all values, and the range.
  Interval axis;
  /// For equal parts of the axis, the logarithm of the count: 0 if it is empty, 1 for the fullest.
  std::vector<double> heights;

  /// The rest needs a range. Its figures take the values to be spread evenly within each bin.
  std::optional<Interval> range;
  /// Of the values, those more than half a step outside it.
  double clipped_share = 0;
  /// Of rounding and clipping together.
  double sqnr_db = 0;
};

/// `quantization` is absent for a tensor whose range is found at run time.
HistogramPlot plot_histogram(const TensorStatistics& statistics,
                             const std::optional<Quantization>& quantization);

}  // namespace ingot
