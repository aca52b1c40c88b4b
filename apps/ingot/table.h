// Aligned tables that fit a terminal of 100 columns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

/// As in "46.8 MB", in powers of 1,000.
std::string bytes_text(std::uintmax_t bytes);

}  // namespace ingot::cli
