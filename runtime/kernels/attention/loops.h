// The vector loops of attention, for the widest instruction set of this CPU.
#pragma once

#include "ir/ops/fused/attention.h"
#include "runtime/cpu/sizes.h"

namespace ingot::attention {

struct Extent {
  std::int64_t rows;
  std::int64_t columns;
};

/// A step's operand along one row of scores: floats or booleans, or one of them for all keys.
struct OperandRow {
  const std::byte* data;
  bool is_uniform;
};

struct Loops {
  /// result = scale * left * right^T, in whole vectors, for too few rows to repay transposing
  /// `right`.
  void (*multiply_transposed)(Strided<const float> left, Strided<const float> right,
                              Strided<float> result, Extent size, std::int64_t depth, float scale);

  /// result = left * right, where `right` is `width` wide, for too few rows to repay packing it.
  void (*add_weighted)(Strided<const float> left, Strided<const float> right, Strided<float> result,
                       Extent size, std::int64_t width);

  /// Both may overwrite `scores` up to the end of the last vector.
  void (*apply_step)(ScoreStep step, OperandRow operand, float* scores, std::int64_t count);

  /// Adds `mask`, unless its data is null, and makes each score exp(score - its row's largest).
  /// A row's total is NaN where Softmax is.
  void (*exponentiate)(Strided<float> scores, Strided<const float> mask, Extent size,
                       float* totals);

  /// Whether the squares of each row add up to at least `least` times its total.
  bool (*are_strong)(Strided<const float> sums, const float* totals, Extent size, float least);

  bool (*are_finite)(Strided<const float> values, Extent size);

  /// These divide each row by its total.
  void (*write_reals)(Strided<const float> sums, const float* totals, Extent size,
                      Strided<float> result);
  void (*write_codes)(Strided<const float> sums, const float* totals, Extent size,
                      Quantization quantization, Strided<std::uint8_t> result);
};

Loops find_loops();

}  // namespace ingot::attention
