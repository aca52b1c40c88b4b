// The vector loops of attention, for the widest instruction set of this CPU.
#pragma once

#include "ir/ops/fused/attention.h"

namespace ingot::attention {

/// The rows of a matrix whose columns lie together.
template <class T>
struct Rows {
  T* data;
  std::int64_t stride;

  T* operator[](std::int64_t row) const { return data + (row * stride); }
};

/// A matrix cut into panels of `Loops::panel_width` columns, which start `panel_stride` apart.
struct Panels {
  Rows<const float> first;
  std::int64_t panel_stride;
};

struct Extent {
  std::int64_t rows;
  std::int64_t columns;
};

struct ProductSize {
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
};

/// A step's operand along one row of scores: floats or booleans, or one of them for all keys.
struct OperandRow {
  const std::byte* data;
  bool is_uniform;
};

struct Loops {
  std::int64_t lanes;
  std::int64_t panel_width;

  /// result = scale * left * right. Reads and writes whole vectors of columns.
  void (*multiply)(Rows<const float> left, Panels right, Rows<float> result, ProductSize size,
                   float scale);

  /// result = scale * left * right^T, for too few rows to repay transposing `right`.
  void (*multiply_transposed)(Rows<const float> left, Rows<const float> right, Rows<float> result,
                              ProductSize size, float scale);

  /// Both may overwrite `scores` up to the end of the last vector.
  void (*apply_step)(ScoreStep step, OperandRow operand, float* scores, std::int64_t count);

  /// Adds `mask`, unless its data is null, and makes each score exp(score - its row's largest).
  /// A row's total is NaN where Softmax is.
  void (*exponentiate)(Rows<float> scores, Rows<const float> mask, Extent size, float* totals);

  /// These divide each row by its total.
  void (*write_reals)(Rows<const float> sums, const float* totals, Extent size, Rows<float> result);
  void (*write_codes)(Rows<const float> sums, const float* totals, Extent size,
                      Quantization quantization, Rows<std::uint8_t> result);
};

Loops find_loops();

}  // namespace ingot::attention
