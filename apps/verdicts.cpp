#include "apps/verdicts.h"

#include "apps/table.h"
#include "compare/breakdown.h"
#include "compare/figures.h"

namespace ingot::cli {
namespace {

using Cell = std::optional<std::string>;

struct Column {
  const char* title;
  Cell (*cell)(const Fidelity&);
};

Cell measured(const Fidelity& fidelity, std::string text) {
  return fidelity.finite > 0 ? std::move(text) : "-";
}

Cell share(std::optional<double> fraction) { return fraction ? percent(*fraction) : Cell(); }

constexpr auto kFigures = std::to_array<Column>({
    {">max error",
     [](const Fidelity& it) { return measured(it, formatted("{:.3g}", it.max_abs_error)); }},
    {">relative",
     [](const Fidelity& it) {
       return it.max_rel_error ? formatted("{:.3g}", *it.max_rel_error) : Cell();
     }},
    {">SQNR", [](const Fidelity& it) { return measured(it, sqnr_text(it.sqnr_db)); }},
    {">cosine", [](const Fidelity& it) { return measured(it, formatted("{:.6f}", it.cosine)); }},
    {">agreement", [](const Fidelity& it) { return share(it.agreement()); }},
    {">top-5", [](const Fidelity& it) { return share(it.top5_agreement); }},
    {">NaN/inf",
     [](const Fidelity& it) -> Cell {
       return std::to_string(it.nan_mismatches + it.infinity_mismatches);
     }},
});

std::string kinds_table(const std::vector<OutputVerdict>& outputs) {
  Table table({"output", "kind", ""});
  for (const auto& [name, fidelity, failures] : outputs)
    table.add({name, name_of(fidelity.kind), kind_text(fidelity)});
  return text_unless_empty(table);
}

std::string worst_table(const std::vector<OutputVerdict>& outputs) {
  Table table({"output", "worst sample", ">SQNR", "worst channel", ">SQNR"});
  for (const auto& [name, fidelity, failures] : outputs) {
    const std::optional<SampleFidelity>& sample = fidelity.worst_sample;
    const std::optional<ChannelFidelity>& channel = fidelity.worst_channel;
    if (!sample || sample->max_abs_error == 0) continue;
    table.add({name, formatted("{} ({})", sample->index, sample->name), sqnr_text(sample->sqnr_db),
               channel ? formatted("{} of axis {}", channel->index, channel->axis) : "-",
               channel ? sqnr_text(channel->sqnr_db) : "-"});
  }
  return text_unless_empty(table);
}

std::string overlap_table(const std::vector<OutputVerdict>& outputs) {
  Table table({"output", ">above", ">in original", ">in model", ">in both", ">overlap"});
  for (const auto& [name, fidelity, failures] : outputs) {
    const std::optional<Overlap>& overlap = fidelity.overlap;
    if (!overlap) continue;
    table.add({name, formatted("{:g}", overlap->threshold), std::to_string(overlap->in_reference),
               std::to_string(overlap->in_candidate), std::to_string(overlap->in_both),
               share(overlap->iou()).value_or("-")});
  }
  return text_unless_empty(table);
}

std::string drift_table(const std::vector<OutputVerdict>& outputs) {
  std::optional<Table> table;
  for (const auto& [name, fidelity, failures] : outputs) {
    if (fidelity.drift.empty()) continue;
    std::vector<std::string> titles{"drift by step"};
    std::vector<std::string> cells{name};
    for (const StepsFidelity& steps : fidelity.drift) {
      titles.push_back(steps.first == steps.last ? formatted(">{}", steps.first)
                                                 : formatted(">{}-{}", steps.first, steps.last));
      cells.push_back(sqnr_text(steps.sqnr_db));
    }
    if (!table) table.emplace(titles);
    table->add(cells);
  }
  return table ? table->text() : "";
}

std::string near_zero_text(const std::vector<OutputVerdict>& outputs) {
  std::string text;
  for (const auto& [name, fidelity, failures] : outputs) {
    if (!fidelity.near_zero) continue;
    text += formatted(
        "output {} is near zero (below {:g}) in the reference, so its figures tell little\n",
        quote(name), kNearZero);
  }
  return text;
}

}  // namespace

std::string bounds_text(Standard standard, const Thresholds& thresholds) {
  if (thresholds.min_sqnr || thresholds.rtol || thresholds.atol) return "by your bounds";
  return formatted("by {}the {} standard",
                   thresholds.min_agreement ? "your bound on agreement, or else " : "", standard);
}

std::string fidelity_table(const std::vector<OutputVerdict>& all, std::string_view failed) {
  const std::vector<OutputVerdict> outputs = with_one_state(all);
  std::vector<Column> columns;
  std::vector<std::string> titles{"output"};
  for (const Column& column : kFigures) {
    const auto has_it = [&](const OutputVerdict& it) {
      return column.cell(it.fidelity).has_value();
    };
    if (std::ranges::none_of(outputs, has_it)) continue;
    columns.push_back(column);
    titles.emplace_back(column.title);
  }
  titles.emplace_back();
  Table table(titles);
  for (const auto& [name, fidelity, failures] : outputs) {
    std::vector<std::string> cells{name};
    for (const Column& column : columns) cells.push_back(column.cell(fidelity).value_or("-"));
    cells.emplace_back(fidelity.kind == OutputKind::Ignore ? "ignored"
                                                           : (failures.empty() ? "ok" : failed));
    table.add(cells);
  }
  return paragraphs({text_unless_empty(table), kinds_table(outputs)});
}

std::string verdicts_text(const std::vector<OutputVerdict>& all) {
  const std::vector<OutputVerdict> outputs = with_one_state(all);
  return paragraphs({fidelity_table(outputs, "FAILED"), worst_table(outputs),
                     overlap_table(outputs), drift_table(outputs), near_zero_text(outputs)});
}

std::string lines_of(const std::vector<std::string>& messages) {
  std::string text;
  for (const std::string& message : messages) text += printable(message) + "\n";
  return text;
}

}  // namespace ingot::cli
