// Reads the text of a label file. Private to importer/samples/.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot {

/// Any line that is not blank, so also a title or a total.
struct LabelRow {
  std::size_t line;
  std::string name;  ///< Empty in a file of bare indices.
  std::string class_text;
};

/// At least one row has a class. Raises Invalid for text whose columns have no one clear meaning.
std::vector<LabelRow> parse_label_table(std::string_view text);

/// A whole number, also as `numpy.savetxt` writes it: 3.000e+00.
std::optional<std::int64_t> parse_index(std::string_view field);

/// Whether the heading of a column, or the key of an array, says that it holds the classes.
bool heads_classes(std::string_view heading);

}  // namespace ingot
