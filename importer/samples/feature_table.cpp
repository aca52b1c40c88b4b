#include "importer/samples/feature_table.h"

#include <utility>

#include "base/file_kind.h"
#include "importer/samples/label_table.h"
#include "importer/samples/text_file.h"
#include "ir/input_conversion.h"

namespace ingot {
namespace {

std::optional<double> parse_feature(std::string_view cell) {
  std::string text(cell.starts_with('+') ? cell.substr(1) : cell);
  constexpr std::string_view kMinusSign = "\u2212";
  if (text.starts_with(kMinusSign)) text.replace(0, kMinusSign.size(), "-");
  std::ranges::replace(text, ',', '.');
  const std::string word = text.size() == 4 || text.size() == 5 ? case_folded(text) : "";
  if (word == "true" || word == "false") return word == "true";
  return parse_number<double>(text);
}

bool is_feature(std::string_view cell) { return parse_feature(cell).has_value(); }

std::size_t count_features(const CsvRow& row) {
  return std::ranges::count_if(row.cells, is_feature);
}

/// With the separator that sets most numbers apart. The comma is last, since it may be a decimal
/// one.
std::vector<CsvRow> split_features(std::string_view text) {
  std::vector<CsvRow> best;
  std::size_t most = 0;
  std::string obstacle = "it holds no numbers";
  for (const char separator : {'\t', ';', ',', ' '}) {
    if (text.find(separator) == std::string_view::npos && separator != ',') continue;
    try {
      std::vector<CsvRow> rows = split_csv(text, separator);
      std::size_t numbers = 0;
      for (CsvRow& row : rows) {
        if (separator == ' ') std::erase(row.cells, "");
        numbers += count_features(row);
      }
      if (2 * numbers <= 3 * most) continue;
      most = numbers;
      best = std::move(rows);
    } catch (const Error& error) {
      obstacle = error.what();
    }
  }
  require(most > 0, "{}", obstacle);
  return best;
}

/// pandas heads columns without names 0, 1, 2...
bool numbers_its_columns(const CsvRow& row) {
  std::int64_t next = 0;
  for (const std::string& cell : row.cells) {
    if (cell == std::to_string(next)) {
      ++next;
    } else if (is_feature(cell)) {
      return false;
    }
  }
  return next > 1;
}

/// It may have numbers among its headings.
bool is_known_header(const CsvRow& row) {
  const auto is_known = [](const std::string& it) { return heads_ids(it) || heads_classes(it); };
  return numbers_its_columns(row) || std::ranges::any_of(row.cells, is_known);
}

/// A spreadsheet's errors start with # too.
bool is_remark(const CsvRow& row) {
  return row.cell(0).starts_with('#') &&
         (count_features(row) == 0 || row.cell(0) == "#" || row.cell(0).starts_with("# "));
}

bool is_summary(const CsvRow& row) {
  const std::string word = case_folded(trimmed(row.cell(0), ": "));
  return std::ranges::count(std::array{"total", "totals", "grand total", "sum", "mean", "average"},
                            word) > 0;
}

bool heads_no_feature(std::string_view heading) {
  return heading.empty() || heading.starts_with("Unnamed: ") || heads_ids(heading) ||
         heads_row_numbers(heading) || heads_classes(heading);
}

}  // namespace

bool has_table_ending(const std::filesystem::path& path) {
  return has_ending(path, ".csv") || has_ending(path, ".tsv");
}

FeatureTable::FeatureTable(const SharedBytes& file) {
  find_header(split_features(decode_text(file, "a table")));
  const auto filled_width = [](const CsvRow& row) {
    return row.cells.rend() -
           std::find_if_not(row.cells.rbegin(), row.cells.rend(), std::mem_fn(&std::string::empty));
  };
  width_ = filled_width(header_.cells.empty() ? rows_.front() : header_);
  bool has_points = false;
  bool has_sure_comma = false;
  for (const CsvRow& row : rows_) {
    require(std::cmp_less_equal(filled_width(row), width_),
            "line {} has more than {}; quote a cell that holds the separator", row.line,
            counted(width_, "cell"));
    for (const std::string& cell : row.cells) {
      const std::size_t mark = cell.find_first_of(".,");
      if (mark == std::string::npos || !is_feature(cell)) continue;
      has_points = has_points || cell[mark] == '.';
      has_sure_comma =
          has_sure_comma || (cell[mark] == ',' && (cell.size() != mark + 4 || cell[0] == '0'));
    }
  }
  has_decimal_commas_ = has_sure_comma && !has_points;
}

/// Titles may stand above the header, and remarks that start with # anywhere.
void FeatureTable::find_header(std::vector<CsvRow> rows) {
  std::size_t usual = 0;
  for (const CsvRow& row : rows) usual = std::max(usual, count_features(row));
  const auto has_numbers = [&](const CsvRow& row) {
    return !is_remark(row) && 2 * count_features(row) > usual;
  };
  auto first = std::ranges::find_if(rows, has_numbers);
  require(first != rows.end(), "it holds no rows of numbers");
  const auto is_as_wide = [&](const CsvRow& row) {
    return 2 * std::ranges::count_if(row.cells, std::not_fn(&std::string::empty)) >
           std::ssize(first->cells);
  };
  const bool has_wide_row_above = first != rows.begin() && is_as_wide(first[-1]);
  if (has_wide_row_above && count_features(first[-1]) == 0) {
    // A row of units may follow the header.
    const auto known = std::find_if(rows.begin(), first, [&](const CsvRow& row) {
      return is_as_wide(row) && is_known_header(row);
    });
    header_ = known != first ? *known : first[-1];
  } else if (is_known_header(*first)) {
    header_ = *first++;
  } else if (has_wide_row_above && is_known_header(first[-1])) {
    header_ = first[-1];
  }
  for (const CsvRow& row : std::span(rows.begin(), first)) {
    // A row with gaps is no title.
    require(count_features(row) == 0 || is_remark(row) || row.line == header_.line ||
                first == rows.end() || row.cells.size() != first->cells.size(),
            "line {} is neither a header nor a row of numbers", row.line);
  }
  // NumPy writes its header as a remark.
  if (is_remark(header_)) {
    header_.cells[0] = trimmed(header_.cells[0], "# ");
    if (header_.cells[0].empty() && first != rows.end() &&
        header_.cells.size() > first->cells.size())
      header_.cells.erase(header_.cells.begin());
  }
  rows_.assign(std::make_move_iterator(first), std::make_move_iterator(rows.end()));
  std::erase_if(rows_, is_remark);
  if (rows_.size() > 1 && is_summary(rows_.back())) rows_.pop_back();
  require(!rows_.empty(), "it holds no rows of numbers");
}

std::string FeatureTable::column_name(std::size_t column) const {
  return header_.cell(column).empty() ? std::to_string(column + 1) : quote(header_.cell(column));
}

std::vector<std::size_t> FeatureTable::feature_columns(const Notes& notes) const {
  std::vector<std::size_t> columns;
  std::vector<std::string> left_out;
  for (std::size_t column = 0; column < width_; ++column) {
    const auto has_number = [&](const CsvRow& row) { return is_feature(row.cell(column)); };
    if (std::ranges::any_of(rows_, has_number) &&
        (header_.cells.empty() || !heads_no_feature(header_.cell(column)))) {
      columns.push_back(column);
    } else {
      left_out.push_back(column_name(column));
    }
  }
  if (notes && !left_out.empty())
    notes("leaving out the columns of text, ids or classes: " + join(left_out));
  return columns;
}

double FeatureTable::number_in(const CsvRow& row, std::size_t column) const {
  const std::string_view cell = row.cell(column);
  const std::optional<double> number = parse_feature(cell);
  require(number.has_value(), "line {} has {} in the column {}, where a number belongs", row.line,
          cell.empty() ? "nothing" : quote(cell), column_name(column));
  require(has_decimal_commas_ || cell.find(',') == std::string_view::npos,
          "line {} has {}, whose comma may be a decimal one or set thousands apart", row.line,
          quote(cell));
  return *number;
}

Tensor FeatureTable::values_of(const std::vector<std::size_t>& columns, const Port& input) const {
  Extents shape{std::ssize(rows_), std::ssize(columns)};
  const Dims dims = input.type.shape.value_or(Dims(2));
  // The first axis is the batch, unless it is the only one and has room for a row.
  const bool has_batch = dims.size() > 1 || (dims.size() == 1 && columns.size() == 1);
  if (const std::optional<Extents> row =
          to_extents(Dims(dims.begin() + (has_batch ? 1 : 0), dims.end()))) {
    require(
        element_count(*row) == shape[1], "the input {} is {}, but the table has {} of features{}",
        quote(input.name), input.type, counted(columns.size(), "column"),
        element_count(*row) < shape[1] ? "; head a column 'id' or 'label' to leave it out" : "");
    shape.pop_back();
    shape.insert(shape.end(), row->begin(), row->end());
  }
  std::vector<double> values;
  for (const CsvRow& row : rows_) {
    for (const std::size_t column : columns) values.push_back(number_in(row, column));
  }
  return with_context(
      [&] { return "input " + quote(input.name); },
      [&] { return convert_faithfully(Tensor::of(shape, values), input.type.element); });
}

PortData FeatureTable::data_for(const std::vector<Port>& inputs, const Notes& notes) const {
  const auto column_of = [&](const Port& input) {
    return std::ranges::find(header_.cells, composed(input.name), composed) - header_.cells.begin();
  };
  if (notes && count_features(header_) > 0)
    notes(formatted("line {} of the table is taken as its header", header_.line));
  PortData data(inputs.size());
  if (std::ranges::count_if(inputs, &Port::is_required) > 1) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::size_t column = column_of(inputs[i]);
      if (column < header_.cells.size()) data[i] = values_of({column}, inputs[i]);
    }
    return data;
  }
  const std::size_t port = sole_input(inputs);
  data[port] = values_of(feature_columns(notes), inputs[port]);
  return data;
}

std::vector<std::int64_t> FeatureTable::classes() const {
  require(std::ranges::count_if(header_.cells, heads_classes) == 1,
          "it is unclear which column holds the class indices; head only that one 'label'");
  const std::size_t column =
      std::ranges::find_if(header_.cells, heads_classes) - header_.cells.begin();
  std::vector<std::int64_t> classes;
  for (const CsvRow& row : rows_) classes.push_back(class_at(row, column));
  return classes;
}

}  // namespace ingot
