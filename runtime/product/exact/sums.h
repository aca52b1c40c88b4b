// Exact integer kernels see their result as a matrix with one row for each output position, and
// hand it on piece by piece while it is in the cache.
#pragma once

#include <functional>

#include "runtime/product/panels.h"

namespace ingot::integer {

/// A cache line of u8 results. Wider pieces would leave the first-level cache.
inline constexpr std::int64_t kPieceChannels = 64;

/// The output channels in a whole panel of the tiles that have no epilogue of their own.
inline std::int64_t panel_width() { return 2 * machine().lanes; }

/// A finished part of the result. Its rows of sums hold whole vectors.
struct SumTile {
  std::int64_t first_row;
  std::int64_t row_count;
  std::int64_t first_channel;
  std::int64_t channel_count;
  Strided<std::int32_t> sums;

  Strided<float> words() const { return {reinterpret_cast<float*>(sums.data), sums.stride}; }
};

/// Called once for each part, from several threads. It may overwrite the sums.
using SumSink = std::function<void(const SumTile&)>;

}  // namespace ingot::integer
