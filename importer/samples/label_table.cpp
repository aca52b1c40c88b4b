#include "importer/samples/label_table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ranges>

#include "ir/error.h"

namespace ingot {
namespace {

using Fields = std::vector<std::string>;

struct Line {
  std::size_t number;
  std::string_view text;
};

std::string_view trimmed(std::string_view text, std::string_view filler = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(filler), text.size()));
  return text.substr(0, text.find_last_not_of(filler) + 1);
}

/// Without blank rows and comments.
std::vector<Line> split_lines(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    if (!trimmed(line, " \t,;\"").empty() && !line.starts_with("# "))
      lines.push_back({number, line});
  }
  return lines;
}

/// Also as `numpy.savetxt` writes it: 3.000e+00.
std::optional<std::int64_t> parse_index(std::string_view field) {
  double number = 0;
  const auto [end, failure] = std::from_chars(field.data(), field.data() + field.size(), number);
  const bool is_index = failure == std::errc() && end == field.data() + field.size() &&
                        std::abs(number) <= INT32_MAX && number == std::floor(number);
  return is_index ? std::optional<std::int64_t>(number) : std::nullopt;
}

bool is_index(const std::string& field) { return parse_index(field).has_value(); }

/// A name may hold spaces, so these separate only the class: at the end, or else at the start.
Fields split_at_space(std::string_view line) {
  line = trimmed(line);
  const std::size_t last = line.rfind(' ');
  if (last == std::string_view::npos) return {std::string(trimmed(line, "\""))};
  const std::size_t cut = parse_index(line.substr(last + 1)) ? last : line.find(' ');
  return {std::string(trimmed(line.substr(0, cut), " \"")),
          std::string(trimmed(line.substr(cut), " \""))};
}

Fields split_fields(std::string_view line, char separator) {
  if (separator == ' ') return split_at_space(line);
  Fields fields(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == separator && !is_quoted) {
      fields.emplace_back();
    } else if (line[i] != '"') {
      fields.back() += line[i];
    } else if (is_quoted && line.substr(i + 1).starts_with('"')) {
      fields.back() += line[++i];
    } else {
      is_quoted = !is_quoted;
    }
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  return fields;
}

/// The first that sets an index apart on this line. A line that is one index has no need of any.
char choose_separator(const Line& line) {
  for (const char separator : {'\t', ';', ',', ' '}) {
    if (std::ranges::any_of(split_fields(line.text, separator), is_index)) return separator;
  }
  invalid("line {} has no class index: {}", line.number, quote(line.text));
}

bool heads_classes(std::string heading) {
  for (char& letter : heading)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  constexpr std::array<std::string_view, 3> kWords{"label", "class", "target"};
  return std::ranges::any_of(kWords,
                             [&](std::string_view word) { return heading.starts_with(word); });
}

/// Judged by the last row, and by the header if that has several numbers.
std::size_t choose_class_column(const std::vector<Fields>& rows) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < rows.back().size(); ++i) {
    if (is_index(rows.back()[i])) columns.push_back(i);
  }
  if (columns.size() == 1) return columns.front();
  for (const Fields& row : rows) {
    if (std::ranges::any_of(row, is_index)) break;
    std::vector<std::size_t> headed = columns;
    std::erase_if(headed, [&](std::size_t i) { return i >= row.size() || !heads_classes(row[i]); });
    if (headed.size() == 1) return headed.front();
  }
  // A leading number is the sample's.
  require(columns.size() == 2 && columns.front() == 0,
          "{} columns hold numbers; give one row a sample, and head the class column 'label'",
          columns.size());
  return columns.back();
}

/// Text that looks like a file's name comes first, then other text, then numbers.
std::optional<std::size_t> choose_name_column(const Fields& row, std::size_t class_column) {
  std::optional<std::size_t> best;
  const auto merit = [&](std::size_t i) {
    return std::pair(!is_index(row[i]), row[i].find('.') != std::string::npos);
  };
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (i != class_column && !row[i].empty() && (!best || merit(i) > merit(*best))) best = i;
  }
  return best;
}

}  // namespace

std::vector<LabelRow> parse_label_table(std::string_view text) {
  require(text.find('\0') == std::string_view::npos, "it is not UTF-8 text; save it as that");
  const std::vector<Line> lines = split_lines(text);
  require(!lines.empty(), "it holds no labels");
  const char separator = choose_separator(lines.back());
  std::vector<Fields> rows;
  for (const Line& line : lines) rows.push_back(split_fields(line.text, separator));
  const std::size_t class_column = choose_class_column(rows);
  const std::optional<std::size_t> name_column = choose_name_column(rows.back(), class_column);

  std::vector<LabelRow> table;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Fields& row = rows[i];
    row.resize(std::max(row.size(), rows.back().size()));
    const std::optional<std::int64_t> label = parse_index(row[class_column]);
    if (!label && table.empty()) continue;  // A title or a header.
    require(label && *label >= 0, "line {} has {} where a class index from 0 belongs",
            lines[i].number, quote(row[class_column]));
    table.push_back({lines[i].number, name_column ? row[*name_column] : "", *label});
  }
  return table;
}

}  // namespace ingot
