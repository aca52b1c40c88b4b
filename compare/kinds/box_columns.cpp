#include "compare/kinds/box_columns.h"

#include <array>
#include <cmath>

#include "ir/convert.h"

namespace ingot {

BoxTable::BoxTable(const Tensor& tensor, bool has_rows_last)
    : values_(convert(tensor, ElementType::F32)), has_rows_last_(has_rows_last) {
  const Extents& shape = tensor.shape();
  columns = shape[shape.size() - (has_rows_last ? 2 : 1)];
  rows_in_picture = shape[shape.size() - (has_rows_last ? 1 : 2)];
  pictures = element_count(std::span(shape).first(shape.size() - 2));
  rows = pictures * rows_in_picture;
}

float BoxTable::operator()(std::int64_t row, std::int64_t column) const {
  if (!has_rows_last_) return values_.bits<float>()[(row * columns) + column];
  const std::int64_t picture = row / rows_in_picture;
  return values_
      .bits<float>()[(((picture * columns) + column) * rows_in_picture) + (row % rows_in_picture)];
}

bool BoxTable::is_within(std::int64_t first, std::int64_t end, float low, float high) const {
  for (std::int64_t column = first; column < end; ++column) {
    for (std::int64_t row = 0; row < rows; ++row) {
      if (!((*this)(row, column) >= low && (*this)(row, column) <= high)) return false;
    }
  }
  return true;
}

std::optional<bool> has_centres(const BoxTable& matrix, std::int64_t first) {
  std::int64_t ordered = 0;
  std::int64_t sized = 0;
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    const auto at = [&](std::int64_t column) { return matrix(row, first + column); };
    ordered += at(2) >= at(0) && at(3) >= at(1);
    sized += at(2) >= 0 && at(3) >= 0;
  }
  const auto are_nearly_all = [&](std::int64_t count) { return 20 * count >= 19 * matrix.rows; };
  if (are_nearly_all(ordered)) return false;
  return are_nearly_all(sized) ? std::optional(true) : std::nullopt;
}

std::optional<ListColumns> list_columns(const BoxTable& matrix) {
  constexpr auto kOrders = std::to_array<ListColumns>({
      {0},
      {.box = 0, .score = 4},
      {.box = 1, .picture = 0},
      {.box = 0, .score = 4, .label = 5},
      {.box = 2, .score = 1, .label = 0},
      {.box = 0, .score = 5, .label = 4},
      {.box = 1, .score = 6, .label = 5, .picture = 0},
      {.box = 3, .score = 2, .label = 1, .picture = 0},
  });
  const auto is_whole = [&](std::optional<std::int64_t> column) {
    for (std::int64_t row = 0; column && row < matrix.rows; ++row) {
      if (matrix(row, *column) != std::round(matrix(row, *column))) return false;
    }
    return true;
  };
  for (const ListColumns& order : kOrders) {
    const auto& [box, score, label, picture] = order;
    if (4 + score.has_value() + label.has_value() + picture.has_value() == matrix.columns &&
        is_whole(label) && is_whole(picture) &&
        (!score || matrix.is_within(*score, *score + 1, -1, 1))) {
      return order;
    }
  }
  return std::nullopt;
}

}  // namespace ingot
