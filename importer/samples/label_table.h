// Reads the text of a label file. Private to importer/samples/.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot {

struct LabelRow {
  std::size_t line;
  std::string name;  ///< Empty in a file of bare indices.
  std::int64_t label;
};

/// At least one row. Raises Invalid, naming the line, for text that has no one clear meaning.
std::vector<LabelRow> parse_label_table(std::string_view text);

}  // namespace ingot
