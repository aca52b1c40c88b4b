#include "apps/table.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace ingot::cli {
namespace {

constexpr std::size_t kLineWidth = 100;
/// The first column, which holds names, gives way down to this before any other does.
constexpr std::size_t kNameWidth = 20;
constexpr std::string_view kGap = "  ";
constexpr std::string_view kEllipsis = "...";

/// Formatting pads by Unicode's widths, so it leaves a character of two columns as it is.
bool is_wide(std::string_view character) {
  return character.size() > 1 && formatted("{:2}", character).size() == character.size();
}

/// For each column that the text takes, where the UTF-8 character in it starts.
std::vector<std::size_t> column_starts(std::string_view text) {
  const auto continues = [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
  };
  std::vector<std::size_t> starts;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = std::find_if_not(text.begin() + start + 1, text.end(), continues) - text.begin();
    starts.insert(starts.end(), is_wide(text.substr(start, end - start)) ? 2 : 1, start);
  }
  return starts;
}

/// Exactly `width` columns. The end of a name tells the most, so more of it is kept.
std::string fit(const std::string& text, std::size_t width, bool to_right) {
  const std::vector<std::size_t> starts = column_starts(text);
  if (starts.size() <= width) {
    const std::string padding(width - starts.size(), ' ');
    return to_right ? padding + text : text + padding;
  }
  const std::size_t kept = width - kEllipsis.size();
  const std::size_t head = kept / 3;
  std::size_t tail = starts.size() - (kept - head);
  if (starts[tail] == starts[tail - 1]) ++tail;
  // A cut through a wide character leaves a column to pad.
  return fit(formatted("{}{}{}", text.substr(0, starts[head]), kEllipsis,
                       tail < starts.size() ? text.substr(starts[tail]) : ""),
             width, to_right);
}

/// Where the command in backticks that `place` lies within starts and ends, or npos.
std::pair<std::size_t, std::size_t> command_around(std::string_view line, std::size_t place) {
  const std::size_t start = line.rfind('`', place - 1);
  const std::string_view command = line.substr(std::min(start, line.size()));
  if (!command.starts_with("`ingot") && !command.starts_with("`--"))
    return {std::string_view::npos, 0};
  return {start, std::min(line.find('`', place), line.size() - 1) + 1};
}

/// Breaks at spaces where it can, and indents what follows. A command stays whole, to be copied.
std::string wrapped(std::string line) {
  constexpr std::string_view kIndent = "    ";
  if (line.starts_with("  ingot ")) return line + '\n';
  std::string text;
  for (auto starts = column_starts(line); starts.size() > kLineWidth;
       starts = column_starts(line)) {
    const std::size_t space = line.rfind(' ', starts[kLineWidth]);
    const bool is_near = space != std::string::npos && space >= starts[kLineWidth / 3];
    std::size_t cut = is_near ? space : starts[kLineWidth];
    if (const auto [start, end] = command_around(line, cut); start != std::string::npos) {
      cut = start > kIndent.size() ? start - (line[start - 1] == ' ' ? 1 : 0) : end;
    }
    if (cut == line.size()) break;
    text += line.substr(0, cut) + '\n';
    line.replace(0, line[cut] == ' ' ? cut + 1 : cut, kIndent);
  }
  return text + line + '\n';
}

}  // namespace

Table::Table(std::vector<std::string> titles) {
  for (std::string& title : titles) {
    to_right_.push_back(title.starts_with('>'));
    if (to_right_.back()) title.erase(0, 1);
  }
  add(std::move(titles));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(to_right_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<std::size_t> widths(to_right_.size());
  for (const std::vector<std::string>& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(column_starts(row[i]).size(), widths[i], kLineWidth);
    }
  }
  const std::size_t room = kLineWidth - (kGap.size() * (widths.size() - 1));
  while (std::reduce(widths.begin(), widths.end()) > room) {
    --(widths.front() > kNameWidth ? widths.front() : *std::ranges::max_element(widths));
  }

  std::string table;
  for (const std::vector<std::string>& row : rows_) {
    std::vector<std::string> cells;
    for (std::size_t i = 0; i < row.size(); ++i)
      cells.push_back(fit(row[i], widths[i], to_right_[i]));
    const std::string line = join(cells, kGap);
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

std::string text_unless_empty(const Table& table) { return table.empty() ? "" : table.text(); }

std::string paragraphs(std::vector<std::string> parts) {
  std::erase(parts, "");
  return join(parts, "\n");
}

std::string fitted(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result += wrapped(printable(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return result;
}

}  // namespace ingot::cli
