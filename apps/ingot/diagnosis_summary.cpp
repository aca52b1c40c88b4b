#include "apps/ingot/summaries.h"
#include "apps/table.h"
#include "apps/verdicts.h"
#include "ir/precision.h"

namespace ingot::cli {
namespace {

constexpr std::size_t kLayersShown = 20;
constexpr std::size_t kNodesShown = 12;

/// The lowest figure stands for NaN, infinity or another shape.
std::string error_text(double sqnr_db) {
  return sqnr_db <= -kExactSqnr ? "unlike" : sqnr_text(sqnr_db);
}

std::string rest_text(std::size_t count, std::size_t shown) {
  return count > shown ? formatted("{} more; --json lists all\n", count - shown) : "";
}

std::string layer_errors_text(const LayerErrors& errors) {
  Table table({"layer", "op", ">nodes", "precision", ">own SQNR", ">accumulated"});
  for (std::size_t i = 0; i < std::min(errors.layers.size(), kLayersShown); ++i) {
    const LayerError& layer = errors.layers[i];
    table.add({layer.name, layer.op, std::to_string(layer.nodes.size()),
               precision_text(layer.precision, layer.weights), error_text(layer.own_sqnr_db),
               error_text(layer.accumulated_sqnr_db)});
  }
  const std::string runs =
      errors.samples < errors.available_samples
          ? formatted("{} of {} runs", errors.samples, errors.available_samples)
          : counted(errors.samples, "run");
  return formatted("{}, worst own error first, on {}:\n", counted(errors.layers.size(), "layer"),
                   runs) +
         text_unless_empty(table) + rest_text(errors.layers.size(), kLayersShown);
}

std::string nodes_text(const Blame& blame) {
  if (blame.nodes.empty()) return {};
  Table table({"node", "op"});
  for (std::size_t i = 0; i < std::min(blame.nodes.size(), kNodesShown); ++i) {
    table.add({blame.nodes[i].name, blame.nodes[i].op});
  }
  const std::string figure = blame.sqnr_db ? "; SQNR alone: " + error_text(*blame.sqnr_db) : "";
  return formatted("where, on the sample {}{}\n", quote(blame.sample), figure) + table.text() +
         rest_text(blame.nodes.size(), kNodesShown);
}

std::string reproducer_text(const Reproducer& reproducer) {
  std::string text =
      formatted("wrote a reproducer of {} to {}; it fails too, with:\n",
                counted(reproducer.nodes, "node"), quote(reproducer.folder.string()));
  for (const std::string& command : reproducer.commands) text += "  " + command + "\n";
  return text;
}

}  // namespace

std::string blame_text(const Blame& blame) {
  return paragraphs({lines_of(blame.findings), nodes_text(blame),
                     blame.reproducer ? reproducer_text(*blame.reproducer) : ""});
}

std::string diagnosis_text(const Diagnosis& diagnosis) {
  return paragraphs({diagnosis.layers ? layer_errors_text(*diagnosis.layers) : "",
                     diagnosis.blame ? blame_text(*diagnosis.blame) : ""});
}

}  // namespace ingot::cli
