// The innermost part of a matrix product: many rows of data times one stretch of one panel. Each
// arithmetic has a tile for that, in tiles/.
#pragma once

#include <span>

#include "runtime/product/finish.h"
#include "runtime/product/panels.h"

namespace ingot::gemm {

/// Words of a row that follow each other in memory.
struct Run {
  /// As an offset: the driver passes over these words' weights. The last run must be present.
  static constexpr std::int64_t kAbsent = INT64_MIN;

  bool is_absent() const { return offset == kAbsent; }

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
  /// They are the scaled rows of int16_rounding.h.
  bool are_scaled = false;
};

/// Pointers are for the pass's first row and the panel's first column, and rows hold whole vectors.
/// The sums of integers are s32, and travel as the bits of floats.
struct Pass {
  Rows rows;
  std::int64_t first_row = 0;
  std::int64_t row_count = 0;
  const float* weights = nullptr;
  Panels::Panel panel{};
  /// Only for weights that are codes.
  CodeScales codes;

  /// The sums to start from, or null for zeros.
  Strided<const float> start;
  Scaling scaling;
  /// Where the sums then go as they are. If this is null, they are finished.
  Strided<float> sums;
  const Finish* finish = nullptr;
  Place place;

  /// Weights that are needed next, and are fetched into the cache meanwhile.
  std::span<const float> upcoming;
};

/// One row of `depth` floats times several panels. The arrays start at column 0.
struct SingleRow {
  const float* data;
  std::int64_t depth;
  const Panels* weights;
  IndexRange panels;
  const float* start;
  float* sums;
};

struct Tile {
  void (*run)(const Pass& pass);
  /// The vectors of its widest panel.
  std::int64_t vectors;
  /// The time of its multiply-adds beside those of f32. Only the tiles that take floats have it.
  double cost = 1;
  /// Optional. One row and one panel have too few sums to keep the multipliers busy.
  void (*run_single_row)(const SingleRow& row) = nullptr;
};

/// Runs a pass on `count` matrices, whose weights follow each other. From one to the next, the data
/// moves by so many bytes, and the sums and their start by so many words. The scaling moves by a
/// panel, and `upcoming` by its size.
void run_batch(const Tile& tile, Pass pass, std::int64_t count, std::int64_t data_advance,
               std::int64_t sums_advance);

// The tiles for this CPU. Integer sums are exact, and wrap at 32 bits.

const Tile& f32_tile();

/// For `Panels::paired`.
const Tile& paired_f32_tile();

/// A word is two s16. It only writes the `sums` of a plain matrix.
const Tile& int16_tile();

/// The same words, for scaled rows. Each run's sums are scaled, and added up as floats.
const Tile& scaled_int16_tile();

/// A word is four u8 in the data, and four s8 in the weights. Only for CPUs with VNNI.
const Tile& vnni_int8_tile();

/// The same words on any CPU, for the `sums` of a plain matrix. It adds the products of 1, 2, 4 or
/// 8 steps in 16 bits, so the weights must keep the bound of ir/partial_sums.h for so many pairs.
const Tile& partial_sums_tile(int pairs_in_run);

/// For up to kMostCodeRows rows of floats, and weights that are codes without zero points.
const Tile& codes_tile(std::int64_t bits);
inline constexpr std::int64_t kMostCodeRows = 4;

/// Writes a pass's codes as the f32 tile's weights, for `count` steps. It writes so much more as
/// completes the last word.
void expand_codes(const Pass& pass, std::int64_t bits, std::int64_t count, float* weights);

}  // namespace ingot::gemm
