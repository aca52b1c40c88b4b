#include "importer/samples/csv.h"

#include <algorithm>

#include "base/error.h"

namespace ingot {
namespace {

/// Leaves `text` at the first of `ends` after the cell, and `line` at that place's line.
std::string take_cell(std::string_view& text, std::string_view ends, std::size_t& line) {
  const auto unquoted = [&] { return text.substr(0, text.find_first_of(ends)); };
  if (trimmed(unquoted()).starts_with('"')) text.remove_prefix(text.find('"'));
  std::string cell;
  while (text.starts_with('"')) {
    const std::size_t close = text.find('"', 1);
    require(close != std::string_view::npos, "line {} opens a quote that is never closed", line);
    cell += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (text.starts_with('"')) cell += '"';
  }
  line += std::ranges::count(cell, '\n');
  cell += trimmed(unquoted());
  text.remove_prefix(unquoted().size());
  return cell;
}

}  // namespace

std::vector<CsvRow> split_csv(std::string_view text, char separator) {
  const std::string ends{separator, '\r', '\n'};
  std::vector<CsvRow> rows;
  for (std::size_t line = 1; !text.empty(); ++line) {
    CsvRow row{line};
    for (bool goes_on = true; goes_on;) {
      row.cells.push_back(take_cell(text, ends, line));
      goes_on = text.starts_with(separator);
      if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

}  // namespace ingot
