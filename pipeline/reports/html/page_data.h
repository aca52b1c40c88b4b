// The values that the templates of page/ are filled with.
#pragma once

#include <nlohmann/json.hpp>

#include "pipeline/reports/html/headline.h"
#include "pipeline/reports/html/study.h"

namespace ingot {

/// Each adds the keys of some sections to the page's object.
void add_verdict(const Headline& headline, const Study& study, nlohmann::json& page);
void add_exhibits(const Study& study, nlohmann::json& page);
void add_graphs(const Headline& headline, const Study& study, nlohmann::json& page);
void add_layers(const Study& study, nlohmann::json& page);
void add_histograms(const Study& study, nlohmann::json& page);

/// What more.html needs beside the rows.
inline nlohmann::json table_of(nlohmann::json rows) {
  // tables.css hides the rest.
  constexpr std::size_t kRowsShown = 8;
  const std::size_t count = rows.size();
  if (count == 0) return nullptr;
  return {{"rows", std::move(rows)}, {"more", count > kRowsShown ? count : 0}};
}

/// For bar.html.
inline std::string bar_length(double share) {
  return formatted("{:.1f}%", 100 * std::clamp(share, 0.0, 1.0));
}

/// For node_name.html, where a row's name leads to a node of the model.
inline nlohmann::json link_to(std::optional<std::size_t> place) {
  return place ? nlohmann::json(std::to_string(*place)) : nullptr;
}

}  // namespace ingot
