// For verdict.html and record.html.

#include "base/figures.h"
#include "compare/figures.h"
#include "pipeline/reports/html/page_data.h"

namespace ingot {
namespace {

using nlohmann::json;

/// A column is left out if no output has a figure for it.
using OutputCells = std::vector<std::pair<std::string, std::optional<std::string>>>;

OutputCells cells_of(const Fidelity& it) {
  using Cell = std::optional<std::string>;
  const auto measured = [&](const std::string& text) { return it.finite > 0 ? text : Cell(); };
  const auto share = [](std::optional<double> part) { return part ? percent(*part) : Cell(); };
  const bool differs = it.max_abs_error > 0;
  const auto& sample = it.worst_sample;
  const auto& channel = it.worst_channel;
  const auto& overlap = it.overlap;
  return {
      {"Kind", name_of(it.kind)},
      {"SQNR", measured(sqnr_text(it.sqnr_db))},
      {"Cosine", measured(formatted("{:.6f}", it.cosine))},
      {"Max error", measured(formatted("{:.3g}", it.max_abs_error))},
      {"Max relative", it.max_rel_error ? formatted("{:.3g}", *it.max_rel_error) : Cell()},
      {"Agreement", share(it.agreement())},
      {"In top 5", share(it.top5_agreement)},
      {"Overlap", overlap && overlap->iou()
                      ? formatted("{} above {:g}", percent(*overlap->iou()), overlap->threshold)
                      : Cell()},
      {"By its kind", kind_text(it).empty() ? Cell() : kind_text(it)},
      {"NaN/inf", std::to_string(it.nan_mismatches + it.infinity_mismatches)},
      {"Worst sample",
       sample && differs ? formatted("{}: {}", sample->name, sqnr_text(sample->sqnr_db)) : Cell()},
      {"Worst channel", channel && differs ? formatted("{} of axis {}: {}", channel->index,
                                                       channel->axis, sqnr_text(channel->sqnr_db))
                                           : Cell()},
      {"Remark", it.near_zero ? "near zero, so its figures tell little" : Cell()},
  };
}

/// Those that failed come first, so that none is among the hidden rows.
json outputs_table(std::vector<JudgedOutput> outputs) {
  if (outputs.empty()) return nullptr;
  std::ranges::stable_sort(outputs, std::greater(), &JudgedOutput::outcome);
  std::vector<OutputCells> cells;
  json rows;
  for (const auto& [verdict, outcome, status] : outputs) {
    cells.push_back(cells_of(verdict.fidelity));
    rows.push_back({{"name", verdict.name}, {"outcome", name_of(outcome)}, {"status", status}});
  }
  json columns;
  for (std::size_t column = 0; column < cells.front().size(); ++column) {
    const auto has_it = [&](const OutputCells& row) { return row[column].second.has_value(); };
    if (std::ranges::none_of(cells, has_it)) continue;
    columns.push_back(cells.front()[column].first);
    for (std::size_t row = 0; row < cells.size(); ++row) {
      rows[row]["cells"].push_back(cells[row][column].second.value_or("–"));
    }
  }
  json table = table_of(rows);
  table["columns"] = columns;
  return table;
}

json drift_table(const std::vector<JudgedOutput>& outputs) {
  json table;
  for (const JudgedOutput& output : outputs) {
    json columns;
    json cells;
    for (const StepsFidelity& steps : output.verdict.fidelity.drift) {
      columns.push_back(formatted("{}–{}", steps.first, steps.last));
      cells.push_back(sqnr_text(steps.sqnr_db));
    }
    if (cells.empty()) continue;
    table["columns"] = columns;
    table["rows"].push_back({{"name", output.verdict.name}, {"cells", cells}});
  }
  return table;
}

/// Size and speed come first.
json tiles_of(std::vector<HeadlineTile> tiles, const Study& study) {
  const auto rest = std::ranges::stable_partition(
      tiles, [](const HeadlineTile& it) { return it.label == "Size"; });
  if (const std::optional<BenchResult>& times = study.times.result) {
    const std::string threads = counted(times->threads, "thread");
    HeadlineTile tile{"Latency", duration_text(times->latency_ms.median), "median, on " + threads};
    if (const std::optional<Timing>& speed = study.speed) {
      tile = {"Speed against fp32", formatted("{:.2f}×", speed->float_ms / speed->model_ms),
              formatted("{} from {}; {}", duration_text(speed->model_ms),
                        duration_text(speed->float_ms), threads),
              speed->model_ms / speed->float_ms};
    }
    tiles.insert(rest.begin(), tile);
  }
  json list;
  for (const auto& [label, value, remark, share] : tiles) {
    list.push_back({{"label", label}, {"value", value}, {"remark", remark}});
    if (share) list.back()["bar"] = {{"length", bar_length(*share)}};
  }
  return list;
}

json facts_of(const Headline& headline, const Model& model) {
  json facts;
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) facts.push_back({{"label", label}, {"value", value}});
  };
  add("original", headline.original_file);
  add("model", headline.model_file);
  for (const PortSummary& port : describe_inputs(model.graph, {})) {
    if (!port.has_default) add("input " + port.name, port.type);
  }
  for (const PortSummary& port : describe_outputs(model.graph))
    add("output " + port.name, port.type);
  // The others hold the values of inputs, or what the rest of the page shows.
  for (const auto& [label, key] : {std::pair("quantization", "ingot.quantization"),
                                   {"preprocessing", "ingot.preprocess"},
                                   {"disabled passes", "ingot.disabled"},
                                   {"original's opset", "ingot.source_opset"},
                                   {"exported by", "ingot.source.producer_name"}}) {
    const auto entry = model.metadata.find(key);
    if (entry != model.metadata.end()) add(label, entry->second);
  }
  return facts;
}

json passes_table(PassLog passes) {
  std::ranges::stable_sort(passes, std::greater(), &PassRecord::changes);
  json rows;
  for (const PassRecord& pass : passes) {
    rows.push_back({{"name", pass.name}, {"changes", pass.changes}, {"declined", pass.declined}});
  }
  return table_of(rows);
}

}  // namespace

void add_verdict(const Headline& headline, const Study& study, json& page) {
  page.update({{"command", headline.command},
               {"model_file", headline.model_file},
               {"outcome", name_of(headline.outcome)},
               {"badge", headline.badge},
               {"title", headline.title},
               {"basis", headline.basis},
               {"findings", headline.findings},
               {"tiles", tiles_of(headline.tiles, study)},
               {"outputs", outputs_table(headline.outputs)},
               {"drifts", drift_table(headline.outputs)},
               {"is_quantized", study.is_quantized},
               {"facts", facts_of(headline, study.runner->model())},
               {"passes", passes_table(headline.passes)}});
}

}  // namespace ingot
