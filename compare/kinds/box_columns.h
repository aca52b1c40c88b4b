// An output of a detector as a table, and what its columns hold.
#pragma once

#include <optional>

#include "ir/tensor.h"

namespace ingot {

inline constexpr std::int64_t kMostListColumns = 7;

/// A row for each box or anchor, with the pictures one after another.
class BoxTable {
 public:
  /// The tensor has two axes or more. Its rows lie along the last but one, or along the last.
  BoxTable(const Tensor& tensor, bool has_rows_last);

  float operator()(std::int64_t row, std::int64_t column) const;
  /// Whether the columns from `first` to before `end` stay within the bounds.
  bool is_within(std::int64_t first, std::int64_t end, float low, float high) const;

  std::int64_t columns = 0;
  std::int64_t rows_in_picture = 0;
  std::int64_t pictures = 1;
  std::int64_t rows = 0;

 private:
  Tensor values_;
  bool has_rows_last_;
};

/// Whether the four columns from `first` are a centre and a size, and not two corners. Nothing if
/// they can be neither.
std::optional<bool> has_centres(const BoxTable& matrix, std::int64_t first);

struct ListColumns {
  std::int64_t box = 0;
  std::optional<std::int64_t> score;
  std::optional<std::int64_t> label;
  std::optional<std::int64_t> picture;
};

/// The first of the usual orders that the values fit.
std::optional<ListColumns> list_columns(const BoxTable& matrix);

}  // namespace ingot
