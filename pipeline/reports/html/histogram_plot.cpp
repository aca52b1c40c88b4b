#include "pipeline/reports/html/histogram_plot.h"

#include <cmath>

#include "compare/fidelity.h"

namespace ingot {
namespace {

/// So many values lie at this point.
struct Mass {
  double value;
  double count;
};

/// The widest bins span several bars, so each is cut into slices.
std::vector<Mass> masses_of(const TensorStatistics& statistics) {
  constexpr int kSlices = 32;
  const Histogram& histogram = statistics.histogram;
  std::vector<Mass> masses{{0, static_cast<double>(histogram.zeros)}};
  for (const double sign : {1.0, -1.0}) {
    const double extreme = sign > 0 ? statistics.range.high : -statistics.range.low;
    for (const auto& bin : histogram.bins(sign > 0 ? histogram.positive : histogram.negative)) {
      const double width = std::clamp(extreme, bin.low, bin.high) - bin.low;
      for (int slice = 0; slice < kSlices; ++slice) {
        masses.push_back(
            {sign * (bin.low + (width * (slice + 0.5) / kSlices)), bin.count / kSlices});
      }
    }
  }
  return masses;
}

std::vector<double> bar_heights(const std::vector<Mass>& masses, const Interval& axis) {
  std::vector<double> heights(HistogramPlot::kBars);
  for (const auto& [value, count] : masses) {
    const double place = (value - axis.low) / (double{axis.high} - axis.low) * HistogramPlot::kBars;
    heights[static_cast<std::size_t>(std::clamp(place, 0.0, HistogramPlot::kBars - 1.0))] += count;
  }
  const double fullest = std::log1p(std::max(std::ranges::max(heights), 1.0));
  for (double& height : heights) height = std::log1p(height) / fullest;
  return heights;
}

void judge_range(const std::vector<Mass>& masses, double step, HistogramPlot& plot) {
  double total = 0;
  double clipped = 0;
  double signal = 0;
  double noise = 0;
  for (const auto& [value, count] : masses) {
    const double excess = std::max(plot.range->low - value, value - plot.range->high);
    const bool is_clipped = excess > step / 2;
    // Zero is one of the steps, so what lies next to it is simply lost.
    const double rounding = std::abs(value) < step / 2 ? value * value : step * step / 12;
    total += count;
    clipped += is_clipped ? count : 0;
    signal += count * value * value;
    noise += count * (is_clipped ? excess * excess : rounding);
  }
  plot.clipped_share = clipped / std::max(total, 1.0);
  plot.sqnr_db = sqnr_of(signal, noise);
}

}  // namespace

HistogramPlot plot_histogram(const TensorStatistics& statistics,
                             const std::optional<Quantization>& quantization) {
  const std::vector<Mass> masses = masses_of(statistics);
  HistogramPlot plot{.axis = statistics.range.joined({})};
  if (quantization) {
    plot.range = {quantization->dequantize(0), quantization->dequantize(UINT8_MAX)};
    plot.axis = plot.axis.joined(*plot.range);
    judge_range(masses, quantization->scale, plot);
  }
  if (plot.axis.low == plot.axis.high) plot.axis.high = 1;
  plot.heights = bar_heights(masses, plot.axis);
  return plot;
}

}  // namespace ingot
