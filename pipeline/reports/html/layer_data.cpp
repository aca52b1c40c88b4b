// For errors.html, float_layers.html and time.html.

#include "base/figures.h"
#include "ir/precision.h"
#include "pipeline/reports/html/page_data.h"

namespace ingot {
namespace {

using nlohmann::json;

std::string harm_text(const Study& study, const std::string& layer) {
  const auto harm = study.harms.find(layer);
  return harm != study.harms.end() ? sqnr_text(harm->second) : "–";
}

json errors_table(const Study& study) {
  if (!study.errors.result || study.errors.result->layers.empty()) return nullptr;
  const LayerErrors& errors = *study.errors.result;
  const double worst = errors.layers.front().own_sqnr_db;
  json rows;
  for (const LayerError& layer : errors.layers) {
    // The error's amplitude beside the worst layer's.
    const double share =
        layer.own_sqnr_db < kExactSqnr ? std::pow(10, (worst - layer.own_sqnr_db) / 20) : 0;
    rows.push_back({{"name", layer.name},
                    {"link", link_to(study.model.find(layer.name))},
                    {"op", layer.op},
                    {"precision", precision_text(layer.precision, layer.weights)},
                    {"own", sqnr_text(layer.own_sqnr_db)},
                    {"length", bar_length(share)},
                    {"accumulated", sqnr_text(layer.accumulated_sqnr_db)},
                    {"harm", harm_text(study, layer.name)}});
  }
  json table = table_of(std::move(rows));
  table["basis"] = counted(errors.samples, study.is_generated ? "generated sample" : "sample");
  table["has_chart"] = worst < kExactSqnr;
  return table;
}

json float_table(const Study& study) {
  json rows;
  for (const auto& [name, reason, work_share] : study.float_layers) {
    rows.push_back({{"name", name},
                    {"link", link_to(study.model.find(name))},
                    {"reason", reason},
                    {"share", percent(work_share.value_or(0))},
                    {"harm", harm_text(study, name)}});
  }
  json table = table_of(std::move(rows));
  if (!table.empty()) table["has_shares"] = study.float_layers.front().work_share.has_value();
  return table;
}

std::string timing_basis(const BenchResult& times) {
  std::vector<std::string> inputs;
  for (const PortSummary& port : times.inputs) {
    if (port.shape) inputs.push_back(formatted("{} {}", port.name, *port.shape));
  }
  constexpr std::size_t kInputsNamed = 3;
  if (inputs.size() > kInputsNamed) {
    const std::size_t others = inputs.size() - kInputsNamed;
    inputs.resize(kInputsNamed);
    inputs.push_back(formatted("and {} more", others));
  }
  return formatted("{} on {}{}", counted(times.runs, "run"), counted(times.threads, "thread"),
                   inputs.empty() ? "" : ", with " + join(inputs));
}

json times_table(const Study& study) {
  if (!study.times.result) return nullptr;
  const std::vector<DrawnNode>& nodes = study.model.nodes;
  std::vector<std::size_t> places;
  double total = 0;
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    if (nodes[place].time_ms) places.push_back(place);
    if (nodes[place].scope == 0) total += nodes[place].time_ms.value_or(0);
  }
  std::ranges::stable_sort(places, std::greater(),
                           [&](std::size_t it) { return nodes[it].time_ms; });
  json rows;
  for (const std::size_t place : places) {
    const DrawnNode& drawn = nodes[place];
    rows.push_back({{"name", drawn.name},
                    {"link", link_to(place)},
                    {"op", drawn.op},
                    {"precision", precision_text(drawn.precision, drawn.weights)},
                    {"kernel", drawn.kernel},
                    {"time", duration_text(*drawn.time_ms)},
                    {"length", bar_length(*drawn.time_ms / *nodes[places.front()].time_ms)},
                    {"share", percent(*drawn.time_ms / total)}});
  }
  json table = table_of(std::move(rows));
  if (!table.empty()) table["basis"] = timing_basis(*study.times.result);
  return table;
}

}  // namespace

void add_layers(const Study& study, json& page) {
  page["has_harms"] = !study.harms.empty();
  page["errors"] = errors_table(study);
  page["why_no_errors"] =
      study.errors.result ? "no node computes a tensor of the original" : study.errors.obstacle;
  page["float_layers"] = float_table(study);
  page["times"] = times_table(study);
  page["why_no_times"] =
      study.times.result ? "no node has work to do in a run" : study.times.obstacle;
}

}  // namespace ingot
