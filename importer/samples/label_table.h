// The rows and columns of a label file, by the rules in docs/data.md. Private to importer/samples/.
#pragma once

#include <cstdint>
#include <optional>

#include "importer/samples/csv.h"

namespace ingot {

struct LabelTable {
  /// From the first with a class on. Raises Invalid if the columns have no one meaning.
  explicit LabelTable(std::string_view text);

  /// Raises Invalid if the row has no class index, or too many cells.
  std::int64_t class_in(const CsvRow& row) const;

  /// Whether the column holds 0, 1, 2... or 1, 2, 3...
  bool counts_rows(std::size_t column) const;

  std::vector<CsvRow> rows;
  /// Those above the first with a class. One that names a file is no title, but lacks its class.
  std::vector<CsvRow> titles;
  std::size_t width = 0;
  std::size_t class_column = 0;
  std::vector<std::size_t> text_columns;
  /// Of ids or row numbers: the one headed `id`, or else the only one beside the classes.
  std::optional<std::size_t> number_column;
  bool has_id_heading = false;
};

/// A whole number, also as 3.0, 3,0 or 3.000e+00. Not 3.000 or 3,000, which may be thousands.
std::optional<std::int64_t> parse_index(std::string_view cell);

/// Whether the heading of a column, or the key of an array, says that it holds the classes.
bool heads_classes(std::string_view heading);
bool heads_ids(std::string_view heading);
bool heads_row_numbers(std::string_view heading);

/// Raises Invalid if the cell holds no class index.
std::int64_t class_at(const CsvRow& row, std::size_t column);

}  // namespace ingot
