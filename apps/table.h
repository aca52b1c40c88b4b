// Aligned tables and text that fit a terminal of 100 columns.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/figures.h"

namespace ingot::cli {

class Table {
 public:
  /// A title that starts with ">" aligns its column to the right.
  explicit Table(std::vector<std::string> titles);

  /// The cells may hold any text. Missing ones are empty.
  void add(std::vector<std::string> cells);

  bool empty() const { return rows_.size() == 1; }

  /// Where the table is too wide, long cells lose their middle.
  std::string text() const;

 private:
  std::vector<bool> to_right_;
  std::vector<std::vector<std::string>> rows_;
};

std::string text_unless_empty(const Table& table);

/// Joins the parts that are not empty, with a blank line between them.
std::string paragraphs(std::vector<std::string> parts);

/// The text with nothing in it that could steer a terminal, and its long lines broken.
std::string fitted(std::string_view text);

}  // namespace ingot::cli
