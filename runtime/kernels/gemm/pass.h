// The innermost part of a matrix product: many rows of data times one stretch of one panel.
#pragma once

#include <span>

#include "runtime/kernels/gemm/finish.h"
#include "runtime/kernels/gemm/panels.h"

namespace ingot::gemm {

/// Words of a row that follow each other in memory.
struct Run {
  std::int64_t offset;  ///< In bytes from the row's start.
  std::int64_t words;
};

/// The data of a product. Rows stand in lines, and each consists of the same runs, so the windows
/// of a convolution are read where they lie in the image. A plain matrix is one line of one run.
struct Rows {
  const std::byte* data = nullptr;
  std::int64_t stride = 0;  ///< In bytes, as is `line_stride`.
  std::span<const Run> runs;
  std::int64_t per_line = INT64_MAX;
  std::int64_t line_stride = 0;
};

/// Arrays with a value for each column start at the panel's first, and hold whole vectors. Sums are
/// f32, or s32 in int8.
struct Pass {
  Rows rows;
  std::int64_t first_row = 0;
  std::int64_t row_count = 0;
  const float* weights = nullptr;
  Panels::Panel panel{};
  bool is_int8 = false;

  /// The sums to start from, whose rows lie `start_stride` words apart.
  const float* start = nullptr;
  std::int64_t start_stride = 0;

  /// If set, the sums go here as they are, in rows of the panel's vectors.
  float* sums = nullptr;
  /// Otherwise they are finished, in int8 after they are scaled and shifted.
  const float* scales = nullptr;
  const float* row_scales = nullptr;  ///< Optional, for each of `rows`.
  const float* shifts = nullptr;
  const Finish* finish = nullptr;
  Place place;

  /// Weights that are needed next, and are fetched into the cache meanwhile.
  std::span<const float> upcoming;
};

void run_pass(const Pass& pass);

}  // namespace ingot::gemm
