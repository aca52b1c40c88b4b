// Splits text into rows and cells, as RFC 4180 says.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ingot {

struct CsvRow {
  /// Where it starts, from 1.
  std::size_t line = 0;
  std::vector<std::string> cells;

  /// Empty beyond the row's end.
  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

/// Lines end in LF, CRLF or CR. Blanks around a cell are dropped, and so are rows of empty cells.
/// A quote within an unquoted cell is text. Raises Invalid for a quote that is never closed.
std::vector<CsvRow> split_csv(std::string_view text, char separator);

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t");

}  // namespace ingot
