// Ingot's one matrix product. It blocks for the caches, fetches weights ahead of their use, and
// applies the epilogue as it writes. The weights bring the tile that multiplies them.
#pragma once

#include "runtime/product/weights.h"

namespace ingot::gemm {

/// Pointers are for the first row and column 0. Arrays by column hold whole vectors.
struct Product {
  /// Its runs together are at most as long as the weights are deep.
  Rows rows;
  std::int64_t row_count = 0;
  /// Unless this is empty, only these rows are computed. They are in order, and none is empty.
  std::span<const IndexRange> wanted;
  const Weights* weights = nullptr;
  /// Optional: what each row's sums start from, such as the bias. For integers it is s32.
  const float* start = nullptr;
  Scaling scaling;
  /// Where the sums then go as they are, in whole vectors. If this is null, they are finished.
  Strided<float> sums;
  /// The column that comes first in `sums`.
  std::int64_t sums_column = 0;
  const Finish* finish = nullptr;
  Place place;
  /// It is the product of rounded_blocks.h.
  bool rounds_blocks = false;

  /// The same product, for only some of the rows of a plain matrix.
  Product of_rows(IndexRange part) const;
};

/// The memory that `multiply` needs, a multiple of kTensorAlignment. A product that writes `sums`
/// needs none, unless its weights are codes.
std::int64_t product_scratch_bytes(const Weights& weights);
/// The same for any int16 weights of up to this depth.
std::int64_t int16_scratch_bytes(std::int64_t depth);

/// Computes the columns of these panels, on the calling thread. For int16 weights it scales rows of
/// floats that are one run. Other floats, and those that cannot be scaled, it multiplies as they
/// are.
void multiply(const Product& product, IndexRange panels, std::byte* scratch);

/// Computes all of a plain matrix's product, on the threads. Each needs its own scratch memory.
void multiply_on_threads(const Product& product, std::byte* scratch);

}  // namespace ingot::gemm
