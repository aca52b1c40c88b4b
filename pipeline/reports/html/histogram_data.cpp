// For ranges.html.

#include <cmath>

#include "base/figures.h"
#include "pipeline/reports/html/histogram_plot.h"
#include "pipeline/reports/html/page_data.h"

namespace ingot {
namespace {

using nlohmann::json;

/// As the template's view box has it.
constexpr int kHeight = 40;

/// The outline of the bars, each one wide. A bar that is not empty always shows.
std::string outline(const std::vector<double>& heights) {
  constexpr double kLowest = 2;
  std::string path = formatted("M0 {}", kHeight);
  for (const double bar : heights) {
    const double height = bar > 0 ? std::max(bar * (kHeight - 2), kLowest) : 0;
    path += formatted("V{:.0f}h1", kHeight - height);
  }
  return path + formatted("V{}z", kHeight);
}

std::string source_text(ValueSource source, const Study& study) {
  const std::string samples =
      counted(study.histogram_rows, study.is_generated ? "generated sample" : "sample");
  switch (source) {
    case ValueSource::Calibration:
      return "those that calibration saw";
    case ValueSource::Original:
      return "the original's on " + samples;
    case ValueSource::OriginalUnscaled:
      return formatted("the original's on {}, before their channels are scaled", samples);
    default:
      return formatted("the model's own codes on {}, in which no clipping shows", samples);
  }
}

std::string clipping_text(double share) {
  if (share == 0) return "clips nothing";
  return share < 1e-5 ? "clips under 0.001%" : formatted("clips {:.3g}%", 100 * share);
}

json card_of(const ActivationHistogram& histogram, const HistogramPlot& plot, bool is_judged) {
  const StoredTensor& tensor = histogram.tensor;
  json card{{"name", tensor.origin.tensor.empty() ? tensor.value->producer()->name()
                                                  : tensor.origin.tensor},
            {"width", HistogramPlot::kBars},
            {"path", outline(plot.heights)},
            {"low", formatted("{:.3g}", plot.axis.low)},
            {"high", formatted("{:.3g}", plot.axis.high)},
            {"sqnr", is_judged ? sqnr_text(plot.sqnr_db) : ""},
            {"range", "its range is found at run time"}};
  if (!plot.range) return card;
  const auto across = [&](double distance) {
    return formatted("{:.2f}", distance / (plot.axis.high - plot.axis.low) * HistogramPlot::kBars);
  };
  card["band"] = {{"x", across(plot.range->low - plot.axis.low)},
                  {"width", across(plot.range->high - plot.range->low)}};
  card["range"] = formatted("range {:.3g} to {:.3g}", plot.range->low, plot.range->high);
  if (is_judged) card["clipping"] = clipping_text(plot.clipped_share);
  return card;
}

}  // namespace

void add_histograms(const Study& study, json& page) {
  const std::string& obstacle = study.histograms.obstacle;
  page["why_no_histograms"] = obstacle.empty() ? "No activation was seen to be stored in 8 bits"
                                               : "Not measured: " + obstacle;
  page["histograms"] = nullptr;
  if (!study.histograms.result) return;
  const std::vector<ActivationHistogram>& histograms = *study.histograms.result;
  std::map<ValueSource, std::size_t> counts;
  for (const ActivationHistogram& histogram : histograms) ++counts[histogram.source];
  const ValueSource usual =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;

  std::multimap<double, json> cards;
  for (std::size_t place = 0; place < histograms.size(); ++place) {
    const ActivationHistogram& histogram = histograms[place];
    const HistogramPlot plot = plot_histogram(*histogram.statistics, histogram.tensor.quantization);
    const bool is_judged = plot.range && histogram.source != ValueSource::Codes;
    json card = card_of(histogram, plot, is_judged);
    card["number"] = place;
    card["link"] = link_to(study.model.place_of(*histogram.tensor.value->producer()));
    card["source"] =
        histogram.source == usual ? json() : json(source_text(histogram.source, study));
    cards.emplace(is_judged ? plot.sqnr_db : kExactSqnr, std::move(card));
  }
  json rows;
  for (auto& [sqnr_db, card] : cards) rows.push_back(std::move(card));
  page["histograms"] = table_of(std::move(rows));
  page["histograms"]["basis"] = source_text(usual, study);
}

}  // namespace ingot
