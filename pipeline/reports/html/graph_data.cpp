// For graph.html, and for the script, whose data.js states the types.

#include <cmath>

#include "pipeline/reports/html/page_data.h"

namespace ingot {
namespace {

using nlohmann::json;

json attributes_of(const Node& node) {
  // A list can have as many items as a tensor.
  constexpr std::size_t kLongest = 200;
  json list;
  for (const auto& [name, attribute] : node.op().attributes()) {
    const std::string text = describe(attribute);
    if (text == "[]") continue;
    list.push_back(
        json::array({name, text.size() > kLongest ? text.substr(0, kLongest) + "…" : text}));
  }
  return list;
}

json node_data(const DrawnNode& drawn) {
  json data{{"name", drawn.name},    {"op", drawn.op},       {"scope", drawn.scope},
            {"from", drawn.sources}, {"twins", drawn.twins}, {"results", drawn.results}};
  const auto add_unless_empty = [&](const char* key, const auto& value) {
    if (!value.empty()) data[key] = value;
  };
  // More digits than the page shows would only add to its size.
  const auto add_rounded = [&](const char* key, std::optional<double> value, double parts) {
    if (value) data[key] = std::round(*value * parts) / parts;
  };
  if (drawn.node == nullptr) {
    data["is_port"] = true;
  } else {
    add_unless_empty("attributes", attributes_of(*drawn.node));
  }
  add_unless_empty("constants", drawn.constants);
  add_unless_empty("precision", drawn.precision);
  add_unless_empty("weights", drawn.weights.value_or(""));
  add_unless_empty("kernel", drawn.kernel);
  add_unless_empty("float_reason", drawn.float_reason);
  add_unless_empty("histograms", drawn.histograms);
  add_rounded("ms", drawn.time_ms, 1e6);
  add_rounded("own_db", drawn.own_sqnr_db, 1e3);
  add_rounded("accumulated_db", drawn.accumulated_sqnr_db, 1e3);
  return data;
}

json side_data(const DrawnGraph& graph) {
  json side{{"nodes", json::array()}};
  for (const DrawnNode& drawn : graph.nodes) side["nodes"].push_back(node_data(drawn));
  for (const auto& [label, owner] : graph.scopes) {
    side["scopes"].push_back({{"label", label}});
    if (owner) side["scopes"].back()["owner"] = *owner;
  }
  return side;
}

/// The node that a reader would look for first.
std::optional<std::size_t> first_selection(const Headline& headline, const Study& study) {
  const bool is_error_of_interest = study.is_quantized || headline.outcome == Outcome::Failed;
  const auto interest = [&](const DrawnNode& drawn) {
    if (!is_error_of_interest) return drawn.time_ms;
    return drawn.own_sqnr_db ? std::optional(-*drawn.own_sqnr_db) : std::nullopt;
  };
  const std::vector<DrawnNode>& nodes = study.model.nodes;
  const auto most = std::ranges::max_element(nodes, {}, interest);
  if (most == nodes.end() || !interest(*most)) return std::nullopt;
  return most - nodes.begin();
}

}  // namespace

void add_graphs(const Headline& headline, const Study& study, json& page) {
  const auto add = [&](const char* side, const char* heading, const std::string& file,
                       const DrawnGraph& graph) {
    page["graphs"][side] = side_data(graph);
    page["panes"].push_back({{"side", side}, {"heading", heading}, {"remark", file}});
  };
  if (study.original) add("original", "Before", headline.original_file, *study.original);
  add("model", study.original ? "After" : "Model", headline.model_file, study.model);
  page["start"] = link_to(first_selection(headline, study));
}

}  // namespace ingot
