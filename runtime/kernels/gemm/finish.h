// A layer's epilogue in the form that its kernel applies to a tile of sums as it writes them.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "runtime/kernels/kernel.h"

namespace ingot::gemm {

/// Where a tile goes. The layer's output counts as a matrix whose columns are its last axis.
struct Place {
  std::byte* target = nullptr;  ///< The tile's first element.
  std::int64_t pitch = 0;       ///< Bytes from one of the target's rows to the next.
  std::int64_t row = 0;         ///< The tile's position in the output, which finds its operands.
  std::int64_t column = 0;
};

struct Finish {
  /// Declines steps that are not basic, and operands other than a scalar, one value for each
  /// column, or one for each element. The caller checks that no operand enlarges the result.
  static std::optional<Finish> of(const Epilogue& epilogue, const KernelRequest& request,
                                  std::size_t first_operand);

  /// Finds the operands. Call it in each run, before any tile is finished.
  void bind(Inputs in);

  /// An operand that the output may overwrite, if each element is written once.
  std::optional<std::size_t> reusable_input() const;

  std::int64_t element_bytes() const { return output ? 1 : std::int64_t{sizeof(float)}; }

  Place moved(const Place& place, std::int64_t down, std::int64_t right) const {
    return {place.target + (down * place.pitch) + (right * element_bytes()), place.pitch,
            place.row + down, place.column + right};
  }

  /// Finishes `rows` by `count` sums whose rows lie `width` apart, a whole number of vectors.
  /// It overwrites them.
  void apply(float* sums, std::int64_t width, std::int64_t rows, std::int64_t count,
             const Place& place) const;

  struct Step {
    EpilogueStep step;
    std::size_t slot = 0;
    std::int64_t row_stride = 0;  ///< 0 if the operand is the same for all rows.
    bool is_scalar = false;
    const std::byte* operand = nullptr;
  };

  std::vector<Step> steps;
  std::optional<Quantization> output;
  /// The output is u8, and a NaN could reach it.
  bool refuses_nan = false;

  /// The usual epilogue is short enough to run in registers: a residual, then a clip or a hard
  /// swish, then a factor for each column, all optional. The fields below describe it.
  bool is_short = false;
  bool has_residual = false;
  bool clips = false;
  bool swishes = false;
  bool scales_columns = false;
  float alpha = 0;
  float beta = 0;

  /// A code is the low byte of clamp(x * code_scale + code_shift, lowest_code, highest_code). The
  /// shift is so large that the sum rounds to an integer. A short epilogue's last clip is in the
  /// bounds.
  float code_scale = 0;
  float code_shift = 0;
  float lowest_code = 0;
  float highest_code = 0;
};

}  // namespace ingot::gemm
