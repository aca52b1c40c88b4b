#include "pipeline/diagnose/diagnosis.h"
#include "pipeline/reports/json_values.h"

namespace ingot {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const LayerError& layer) {
  return {{"name", layer.name},
          {"op", layer.op},
          {"nodes", layer.nodes},
          {"tensor", layer.tensor},
          {"position", layer.position},
          {"precision", layer.precision},
          {"weights", text_or_null(layer.weights.value_or(""))},
          {"own_sqnr_db", layer.own_sqnr_db},
          {"accumulated_sqnr_db", layer.accumulated_sqnr_db}};
}

Json json_of(const Reproducer& reproducer) {
  return {{"folder", reproducer.folder.string()},
          {"nodes", reproducer.nodes},
          {"commands", reproducer.commands}};
}

}  // namespace

Json json_of(const Blame& blame) {
  Json nodes = Json::array();
  for (const auto& [name, op] : blame.nodes) nodes.push_back({{"name", name}, {"op", op}});
  return {{"cause", name_of(blame.cause)},
          {"name", text_or_null(blame.name)},
          {"nodes", nodes},
          {"sqnr_db", blame.sqnr_db ? Json(*blame.sqnr_db) : Json()},
          {"sample", text_or_null(blame.sample)},
          {"rounding", blame.is_rounding},
          {"findings", blame.findings},
          {"reproducer", blame.reproducer ? json_of(*blame.reproducer) : Json()}};
}

Json json_of(const Diagnosis& diagnosis) {
  const LayerErrors errors = diagnosis.layers.value_or(LayerErrors());
  Json layers = Json::array();
  for (const LayerError& layer : errors.layers) layers.push_back(json_of(layer));
  return {{"layers", layers},
          {"layer_samples", errors.samples},
          {"blame", diagnosis.blame ? json_of(*diagnosis.blame) : Json()}};
}

}  // namespace ingot
