#include "importer/samples/label_table.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "importer/samples/text_file.h"

namespace ingot {
namespace {

using Rows = std::vector<CsvRow>;
using Columns = std::vector<std::size_t>;

/// In any letter case, and with or without what parts words.
bool is_one_of(std::string_view heading, std::initializer_list<std::string_view> words) {
  std::string word = case_folded(heading);
  std::erase_if(word, [](char letter) { return letter == ' ' || letter == '_' || letter == '#'; });
  return std::ranges::count(words, word) > 0;
}

bool is_index(std::string_view cell) { return parse_index(cell).has_value(); }
bool is_filled(std::string_view cell) { return !cell.empty(); }
bool has_index(const CsvRow& row) { return std::ranges::any_of(row.cells, is_index); }

bool is_header(const CsvRow& row) {
  const auto is_known = [](const auto& cell) { return heads_classes(cell) || heads_ids(cell); };
  return !has_index(row) && std::ranges::count_if(row.cells, is_filled) > 1 &&
         std::ranges::any_of(row.cells, is_known);
}

/// For each column, how many rows with a number have such a cell in it.
std::vector<std::size_t> count_cells(const Rows& rows, bool (*is_such)(std::string_view)) {
  std::vector<std::size_t> counts(1);
  for (const CsvRow& row : rows) {
    if (!has_index(row)) continue;
    counts.resize(std::max(counts.size(), row.cells.size()));
    for (std::size_t i = 0; i < row.cells.size(); ++i) counts[i] += is_such(row.cells[i]);
  }
  return counts;
}

/// Unless a header has a word for each column, a name may hold spaces.
Rows split_at_spaces(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  const Rows pieces = split_csv(text, ' ');
  Rows rows = pieces;
  for (CsvRow& row : rows) std::erase(row.cells, "");
  const auto header = std::ranges::find_if(rows, is_header);
  const auto fits = [&](const CsvRow& row) { return row.cells.size() <= header->cells.size(); };
  if (header != rows.end() && std::all_of(header, rows.end(), fits)) return rows;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::vector<std::string>& cells = rows[i].cells;
    if (cells.size() <= 2 || std::ranges::all_of(cells, is_index)) continue;
    const std::string line(trimmed(join(pieces[i].cells, " ")));
    const std::size_t cut = is_index(cells.back()) ? line.rfind(' ') : line.find(' ');
    cells = {std::string(trimmed(line.substr(0, cut))), std::string(trimmed(line.substr(cut)))};
  }
  return rows;
}

/// A later separator must set apart twice as many numbers, so that no title or remark decides.
Rows split_rows(std::string_view text) {
  Rows best;
  std::size_t most = 0;
  std::string obstacle = "it holds no labels";
  for (const char separator : {'\t', ';', ',', ' '}) {
    try {
      Rows rows =
          separator == ' ' ? split_at_spaces(std::string(text)) : split_csv(text, separator);
      const std::size_t numbers = std::ranges::max(count_cells(rows, is_index));
      if (numbers == 0 || numbers < 2 * most) continue;
      most = numbers;
      best = std::move(rows);
    } catch (const Error& error) {
      obstacle = error.what();
    }
  }
  require(most > 0, "{}; a class goes by its index, such as 0 or 7, and not by its name", obstacle);
  // A list on one line. Two numbers could also be an id and its class.
  if (best.size() > 1 || best[0].cells.size() <= 2 ||
      !std::ranges::all_of(best[0].cells, is_index)) {
    return best;
  }
  Rows list;
  for (const std::string& cell : best[0].cells) list.push_back({best[0].line, {cell}});
  return list;
}

std::optional<std::size_t> headed_column(const CsvRow& header, const Columns& numeric) {
  const auto heading = std::ranges::find_if(header.cells, heads_classes);
  if (heading == header.cells.end()) return std::nullopt;
  Columns found = numeric;
  std::erase_if(found, [&](std::size_t i) { return !heads_classes(header.cell(i)); });
  require(!found.empty(), "the column {} holds no class indices, which count from 0",
          quote(*heading));
  if (found.size() == 1) return found.front();
  std::erase_if(found, [&](std::size_t i) {
    return !is_one_of(header.cell(i), {"label", "class", "target"});
  });
  require(found.size() == 1, "line {} heads several columns as the classes; head only one 'label'",
          header.line);
  return found.front();
}

}  // namespace

LabelTable::LabelTable(std::string_view text) {
  const std::string_view list = trimmed(text, " \r\n");
  rows = split_rows(list.starts_with('[') && list.ends_with(']') ? trimmed(list, "[]") : text);
  CsvRow header;
  const auto above_data = std::ranges::adjacent_find(
      rows,
      [](const CsvRow& row, const CsvRow& next) { return is_header(row) && has_index(next); });
  if (above_data != rows.end()) {
    header = *above_data;
    rows.erase(rows.begin(), above_data + 1);
  }

  // A column is what most rows fill, and not a cell of a title.
  const std::vector<std::size_t> filled = count_cells(rows, is_filled);
  const std::vector<std::size_t> numbers = count_cells(rows, is_index);
  const std::size_t height = std::ranges::max(numbers);
  Columns numeric;
  for (std::size_t i = 0; i < filled.size(); ++i) {
    if (2 * filled[i] <= height && !heads_classes(header.cell(i))) continue;
    (2 * numbers[i] > filled[i] ? numeric : text_columns).push_back(i);
    width = i + 1;
  }
  if (!header.cells.empty()) width = header.cells.size();
  const std::size_t columns = numeric.size() + text_columns.size();
  const std::optional<std::size_t> headed = headed_column(header, numeric);
  const auto holds_ids = [&](std::size_t i) { return heads_ids(header.cell(i)); };
  has_id_heading = std::ranges::count_if(numeric, holds_ids) == 1;
  if (has_id_heading) number_column = *std::ranges::find_if(numeric, holds_ids);
  std::erase(numeric, number_column);
  require(headed || (columns <= 2 && !numeric.empty()),
          "it is unclear which of its {} holds the class indices; head that one 'label'",
          counted(columns, "column"));
  require(columns <= 2 || has_id_heading || !text_columns.empty(),
          "it is unclear which of its {} columns tells the sample; head only that one 'id'",
          columns);
  class_column = headed.value_or(numeric.back());
  std::erase(numeric, class_column);
  if (columns == 2 && !numeric.empty()) number_column = numeric.front();

  const auto first = std::ranges::find_if(rows, [&](const CsvRow& row) {
    return is_index(row.cell(class_column)) &&
           is_filled(row.cell(number_column.value_or(class_column)));
  });
  titles.assign(rows.begin(), first);
  rows.erase(rows.begin(), first);
  require(headed || has_id_heading || !number_column || titles.empty() ||
              !is_filled(titles.back().cell(*number_column)) ||
              !is_filled(titles.back().cell(class_column)) ||
              heads_row_numbers(titles.back().cell(*number_column)),
          "it is unclear which of its 2 columns holds the class indices; head that one 'label'");
  require(headed || text_columns.empty() || class_column > text_columns.front() ||
              rows.size() == 1 || !counts_rows(class_column),
          "its only numbers seem to count the rows; if they are classes, head them 'label'");
}

std::int64_t LabelTable::class_in(const CsvRow& row) const {
  require(row.cells.size() <= width ||
              std::none_of(row.cells.begin() + width, row.cells.end(), is_filled),
          "line {} has more than {}; quote a cell that holds the separator", row.line,
          counted(width, "cell"));
  return class_at(row, class_column);
}

std::int64_t class_at(const CsvRow& row, std::size_t column) {
  const std::optional<std::int64_t> label = parse_index(row.cell(column));
  require(label >= 0, "line {} has {} where a class index belongs, such as 0 or 7", row.line,
          quote(row.cell(column)));
  return *label;
}

bool LabelTable::counts_rows(std::size_t column) const {
  std::int64_t next = !rows.empty() && parse_index(rows.front().cell(column)) == 1 ? 1 : 0;
  return std::ranges::all_of(
      rows, [&](const CsvRow& row) { return parse_index(row.cell(column)) == next++; });
}

std::optional<std::int64_t> parse_index(std::string_view cell) {
  constexpr double kLargestExact = 0x1p53;
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  const double number = parse_number<double>(text).value_or(NAN);
  const bool is_whole = std::abs(number) < kLargestExact && number == std::floor(number);
  if (!is_whole || (number != 0 && text.ends_with(".000"))) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

bool heads_ids(std::string_view heading) {
  return is_one_of(heading, {"id", "imageid", "image", "file", "filename"});
}

bool heads_row_numbers(std::string_view heading) {
  return is_one_of(heading, {"index", "idx", "row"});
}

bool heads_classes(std::string_view heading) {
  return is_one_of(heading, {"label", "labels", "labelid", "labelidx", "labelindex", "class",
                             "classes", "classid", "classidx", "classindex", "target", "targets"});
}

}  // namespace ingot
