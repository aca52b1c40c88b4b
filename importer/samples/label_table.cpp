#include "importer/samples/label_table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "ir/error.h"

namespace ingot {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::array<std::string_view, 3> kClassWords{"label", "class", "target"};
constexpr std::string_view kAskForHeader =
    "give one row a sample, and head the class column 'label'";

using Fields = std::vector<std::string>;
/// A figure for each column.
using Counts = std::vector<std::size_t>;

struct Row {
  std::size_t line;
  Fields fields;

  std::string field(std::size_t column) const {
    return column < fields.size() ? fields[column] : "";
  }
};

std::string_view trimmed(std::string_view text, std::string_view filler = kBlanks) {
  text.remove_prefix(std::min(text.find_first_not_of(filler), text.size()));
  return text.substr(0, text.find_last_not_of(filler) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  return lower;
}

bool is_index(std::string_view field) { return parse_index(field).has_value(); }

/// A name may hold spaces, so these separate only the class: at the end, or else at the start.
Fields split_at_blank(std::string_view line) {
  const auto bare = [](std::string_view field) { return std::string(trimmed(field, " \t\"")); };
  line = trimmed(line);
  const std::size_t last = line.find_last_of(kBlanks);
  if (last == std::string_view::npos) return {bare(line)};
  const std::size_t cut = is_index(bare(line.substr(last))) ? last : line.find_first_of(kBlanks);
  return {bare(line.substr(0, cut)), bare(line.substr(cut))};
}

Fields split_fields(std::string_view line, char separator) {
  if (separator == ' ') return split_at_blank(line);
  Fields fields(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    std::string& field = fields.back();
    if (line[i] == separator && !is_quoted) {
      fields.emplace_back();
    } else if (line[i] != '"' || (!is_quoted && !field.empty())) {
      if (!field.empty() || kBlanks.find(line[i]) == std::string_view::npos) field += line[i];
    } else if (is_quoted && line.substr(i + 1).starts_with('"')) {
      field += line[++i];
    } else {
      is_quoted = !is_quoted;
    }
  }
  for (std::string& field : fields) field.resize(trimmed(field).size());
  return fields;
}

/// Without blank rows and comments.
std::vector<Row> split_rows(std::string_view text, char separator) {
  std::vector<Row> rows;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    if (trimmed(line, " \t,;\"").empty() || line.starts_with("# ")) continue;
    rows.push_back({number, split_fields(line, separator)});
  }
  return rows;
}

Counts count_fields(std::span<const Row> rows, bool (*holds)(std::string_view)) {
  Counts counts(1);
  for (const Row& row : rows) {
    counts.resize(std::max(counts.size(), row.fields.size()));
    for (std::size_t i = 0; i < row.fields.size(); ++i) counts[i] += holds(row.fields[i]);
  }
  return counts;
}

/// Split by the first separator that gives the longest column of numbers.
std::vector<Row> read_rows(std::string_view text) {
  std::vector<Row> best;
  std::size_t most = 0;
  for (const char separator : {'\t', ';', ',', ' '}) {
    std::vector<Row> rows = split_rows(text, separator);
    require(!rows.empty(), "it holds no labels");
    const std::size_t numbers = std::ranges::max(count_fields(rows, is_index));
    if (numbers <= most) continue;
    most = numbers;
    best = std::move(rows);
  }
  if (most > 0) return best;
  const Row last = split_rows(text, '\n').back();
  invalid("line {} has no class index: {}; a class goes by its number, from 0", last.line,
          quote(last.fields.front()));
}

/// The last row above the data that heads a column as the classes. A title fills only one cell.
std::optional<std::size_t> find_header(const std::vector<Row>& rows) {
  const auto has_number = [&](std::size_t i) {
    return i >= rows.size() || std::ranges::any_of(rows[i].fields, is_index);
  };
  std::optional<std::size_t> header;
  for (std::size_t i = 0; !has_number(i) || !has_number(i + 1); ++i) {
    const Fields& fields = rows[i].fields;
    const bool is_title =
        std::ranges::all_of(std::span(fields).subspan(1), [](auto& text) { return text.empty(); });
    if (!has_number(i) && !is_title && std::ranges::any_of(fields, heads_classes)) header = i;
  }
  return header;
}

bool counts_rows(std::span<const Row> rows) {
  std::optional<std::int64_t> last;
  for (const Row& row : rows) {
    const std::optional<std::int64_t> number = parse_index(row.fields.front());
    if (number && last && *number != *last + 1) return false;
    if (number) last = number;
  }
  return true;
}

/// Of the columns that hold any number, the one that is plainly headed as the classes.
std::optional<std::size_t> headed_column(const Row& header, const Counts& numbers) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] > 0 && heads_classes(header.field(i))) columns.push_back(i);
  }
  if (columns.size() > 1) {
    std::erase_if(columns, [&](std::size_t i) {
      return std::ranges::count(kClassWords, lower_case(header.field(i))) == 0;
    });
    require(columns.size() == 1, "line {} heads several columns as the classes; {}", header.line,
            kAskForHeader);
  }
  return columns.empty() ? std::nullopt : std::optional(columns.front());
}

std::size_t choose_class_column(std::span<const Row> rows, const Row* header) {
  const Counts numbers = count_fields(rows, is_index);
  const std::size_t most = std::ranges::max(numbers);
  if (const auto column = header ? headed_column(*header, numbers) : std::nullopt) return *column;
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (2 * numbers[i] > most) columns.push_back(i);
  }
  // A leading number is the sample's.
  if (columns.size() == 2 && columns.front() == 0) columns.erase(columns.begin());
  require(columns.size() == 1, "{} columns hold numbers; {}", columns.size(), kAskForHeader);

  // Beside a file's name and a class's name, a number may be anything.
  const Counts filled = count_fields(rows, [](std::string_view field) { return !field.empty(); });
  const auto width = std::ranges::count_if(filled, [&](std::size_t n) { return 2 * n > most; });
  if (width > 2 && header != nullptr) {
    invalid("the column {} holds no class indices, which count from 0",
            quote(*std::ranges::find_if(header->fields, heads_classes)));
  }
  require(width <= 2 || columns.front() > 0 || !counts_rows(rows),
          "its only numbers seem to count the rows; {}", kAskForHeader);
  return columns.front();
}

/// Text that looks like a file's name comes first, then other text, then numbers.
std::optional<std::size_t> choose_name_column(std::span<const Row> rows, std::size_t class_column) {
  const Counts numbers = count_fields(rows, is_index);
  const Counts filled = count_fields(rows, [](std::string_view field) { return !field.empty(); });
  const Counts files = count_fields(rows, [](std::string_view field) {
    const std::size_t dot = field.rfind('.');
    return dot != std::string_view::npos && dot + 1 < field.size() &&
           std::isalpha(static_cast<unsigned char>(field[dot + 1])) != 0;
  });
  const auto is_usual = [&](std::size_t count) { return 2 * count > numbers[class_column]; };
  const auto merit = [&](std::size_t i) {
    return std::pair(is_usual(files[i]), !is_usual(numbers[i]));
  };
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < filled.size(); ++i) {
    if (i != class_column && is_usual(filled[i]) && (!best || merit(i) > merit(*best))) best = i;
  }
  return best;
}

/// As `ndarray.tofile` writes them. Two numbers could also be a name and its class.
std::vector<LabelRow> indices_on_one_line(std::string_view text) {
  std::vector<LabelRow> table;
  constexpr std::string_view kSeparators = " \t,;";
  text = trimmed(text, " \t,;\r\n[]");
  while (!text.empty()) {
    const std::string_view field = text.substr(0, text.find_first_of(kSeparators));
    if (!is_index(field)) return {};
    table.push_back({1, "", std::string(field)});
    text = trimmed(text.substr(field.size()), kSeparators);
  }
  if (table.size() <= 2) table.clear();
  return table;
}

}  // namespace

std::optional<std::int64_t> parse_index(std::string_view field) {
  double number = 0;
  const auto [end, failure] = std::from_chars(field.data(), field.data() + field.size(), number);
  const bool is_whole = failure == std::errc() && end == field.data() + field.size() &&
                        std::abs(number) <= INT32_MAX && number == std::floor(number);
  return is_whole ? std::optional<std::int64_t>(number) : std::nullopt;
}

bool heads_classes(std::string_view heading) {
  const std::string lower = lower_case(heading);
  return std::ranges::any_of(kClassWords,
                             [&](std::string_view word) { return lower.starts_with(word); });
}

std::vector<LabelRow> parse_label_table(std::string_view text) {
  std::vector<LabelRow> table = indices_on_one_line(text);
  if (!table.empty()) return table;
  const std::vector<Row> all = read_rows(text);
  const std::optional<std::size_t> header = find_header(all);
  std::span<const Row> rows = std::span(all).subspan(header ? *header + 1 : 0);
  // pandas heads an index and an unnamed column so.
  if (rows.size() > 1 && rows[0].fields == Fields{"", "0"} && !rows[1].field(0).empty()) {
    rows = rows.subspan(1);
  }
  const std::size_t class_column = choose_class_column(rows, header ? &all[*header] : nullptr);
  const std::optional<std::size_t> name_column = choose_name_column(rows, class_column);
  for (const Row& row : rows) {
    table.push_back(
        {row.line, name_column ? row.field(*name_column) : "", row.field(class_column)});
  }
  return table;
}

}  // namespace ingot
