// Integer kernels see their result as a matrix with one row for each output position, and hand it
// on tile by tile while it is in the cache.
#pragma once

#include <functional>

#include "ir/tensor.h"

namespace ingot::integer {

/// Rows of numbers, `stride` elements apart.
template <class T>
struct Rows {
  T* first = nullptr;
  std::int64_t stride = 0;

  T* operator[](std::int64_t row) const { return first + (row * stride); }
};

/// A finished part of the result.
struct SumTile {
  std::int64_t first_row;
  std::int64_t row_count;
  std::int64_t first_channel;
  std::int64_t channel_count;
  Rows<std::int32_t> sums;
};

/// Called once for each tile, from several threads. It may overwrite the rows of sums, with the
/// gaps after them.
using SumSink = std::function<void(const SumTile&)>;

inline std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return ceil_divide(count, unit) * unit;
}

/// The size, rounded up so that what follows it in scratch memory is aligned too.
inline std::int64_t aligned_bytes(std::int64_t bytes) { return round_up(bytes, kTensorAlignment); }

}  // namespace ingot::integer
