// A layer's epilogue in the form that its kernel applies to a tile of sums as it writes them.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "runtime/cpu/sizes.h"

namespace ingot::gemm {

/// Where a tile goes. The layer's output counts as a matrix whose columns are its last axis.
struct Place {
  std::byte* target = nullptr;  ///< The tile's first element.
  std::int64_t pitch = 0;       ///< Bytes from one of the target's rows to the next.
  std::int64_t row = 0;         ///< The tile's position in the output, which finds its operands.
  std::int64_t column = 0;
};

/// Turns sums into real values: sum * rows[row] * columns[column] + shifts[column]. Without
/// `columns` it does nothing, and the others are optional. Arrays by column hold whole vectors.
struct Scaling {
  const float* columns = nullptr;
  const float* shifts = nullptr;
  const float* rows = nullptr;

  Scaling moved(std::int64_t down, std::int64_t right) const {
    const auto by = [](const float* at, std::int64_t n) { return at != nullptr ? at + n : at; };
    return {by(columns, right), by(shifts, right), by(rows, down)};
  }
};

/// Dense rows of f32 or u8, each element of which stands for (x + offsets[column]), scaled.
struct AffineRows {
  const std::byte* data;
  std::int64_t columns;
  bool are_codes;
  const float* offsets;
  Scaling scaling;
};

struct Finish {
  /// For an output of this shape. Declines steps that do not suit layers. The caller checks that no
  /// operand enlarges the result.
  static std::optional<Finish> of(const Epilogue& epilogue, const Operands& in,
                                  std::size_t first_operand, const Extents& shape);

  /// Finds the operands. Call it in each run, before any tile is finished.
  void bind(Inputs in);

  /// An operand that the output may overwrite, if each element is written once.
  std::optional<std::size_t> reusable_input() const;

  std::int64_t element_bytes() const { return output ? 1 : std::int64_t{sizeof(float)}; }

  Place moved(const Place& place, std::int64_t down, std::int64_t right) const {
    return {place.target + (down * place.pitch) + (right * element_bytes()), place.pitch,
            place.row + down, place.column + right};
  }

  /// Finishes `rows` by `count` sums, whose rows hold whole vectors. It overwrites them.
  void apply(Strided<float> sums, std::int64_t rows, std::int64_t count, const Place& place) const;

  /// The same for s32 sums, which it scales first.
  void apply(Strided<float> sums, const Scaling& scaling, std::int64_t rows, std::int64_t count,
             const Place& place) const;

  /// The same for values that it only reads. They may lie where the results go.
  void apply(const AffineRows& values, std::int64_t rows, const Place& place) const;

  struct Step {
    /// Where the operand's elements for a row of the output start.
    std::int64_t row_start(std::int64_t row) const;

    EpilogueStep step;
    std::size_t slot = 0;
    std::int64_t row_stride = 0;  ///< 0 unless the operand has the output's size.
    bool is_scalar = false;       ///< Within each row.
    /// If it varies along only some of the axes before the last: their sizes and its strides.
    std::vector<std::pair<std::int64_t, std::int64_t>> axes;
    const std::byte* operand = nullptr;
  };

  std::vector<Step> steps;
  std::optional<Quantization> output;
  /// The output is u8, and a NaN could reach it.
  bool refuses_nan = false;

  /// So many of the steps work on a tile in memory. The others run in registers: a residual, then
  /// a clip or a hard swish, then a factor for each column, all optional. The fields below say
  /// which.
  std::size_t slow_steps = 0;
  bool has_residual = false;
  bool clips = false;
  bool swishes = false;
  bool scales_columns = false;
  float alpha = 0;
  float beta = 0;

  /// Values are multiplied by `code_scale`, and rounded by adding kRounder. The next two are what
  /// the code 0 and the lowest code then look like. A last clip is in the bounds.
  float code_scale = 0;
  float rounded_zero = 0;
  float rounded_lowest = 0;
  std::uint8_t highest_code = 0;
};

}  // namespace ingot::gemm
