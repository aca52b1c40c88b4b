// Ingot's matrix product with constant weights: f32 on every CPU, and u8 times s8 with VNNI. It
// blocks for the caches, fetches weights ahead of their use, and applies the epilogue as it writes.
#pragma once

#include "runtime/kernels/gemm/pass.h"

namespace ingot::gemm {

/// Appends a run, in pieces between which `multiply` may interrupt its sums.
void append_run(std::vector<Run>& runs, std::int64_t offset, std::int64_t words);

/// Arrays have a value for each column, as `padded_columns` makes them.
struct Product {
  /// Its runs come from `append_run`, and together are as long as the weights are deep.
  Rows rows;
  std::int64_t row_count = 0;
  const Panels* weights = nullptr;
  /// What the sums start from: the bias, or in int8 an s32.
  const float* start = nullptr;
  /// Set in int8: they turn the sums into real values.
  const float* scales = nullptr;
  /// Optional, with one value for each row. It applies before the shifts.
  const float* row_scales = nullptr;
  const float* shifts = nullptr;
  const Finish* finish = nullptr;
  /// Of the first row and column 0.
  Place place;
};

/// The memory that `multiply` needs, at kTensorAlignment.
inline constexpr std::size_t kProductScratchBytes = 64 << 10;

/// Computes the columns of the panels [first, last), on the calling thread.
void multiply(const Product& product, std::int64_t first, std::int64_t last, std::byte* scratch);

}  // namespace ingot::gemm
