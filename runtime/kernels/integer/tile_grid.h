// Cuts a product into tiles of about equal work, and shares them among the threads.
#pragma once

#include "runtime/kernels/integer/panel_loops.h"
#include "runtime/kernels/threads.h"

namespace ingot::integer {

class TileGrid {
 public:
  /// A cache line of u8 results. Wider tiles would leave the first-level cache.
  static constexpr std::int64_t kUsualChannels = 64;

  /// Each group has `channels`. A tile has at most `most_rows`, rounded up to whole steps.
  TileGrid(std::int64_t rows, std::int64_t most_rows, std::int64_t groups, std::int64_t channels);

  /// The size of the largest tile. The channels are whole panels.
  std::int64_t tile_rows() const { return tile_rows_; }
  std::int64_t tile_channels() const { return tile_channels_; }

  /// Calls `work(tile, group, starts_band)` for each tile, whose sums are not set. The tiles of a
  /// band have the same rows and group. A thread takes them in turn, so what it prepares at the
  /// start of a band serves them all.
  template <class Work>
  void for_each(std::int64_t cost_of_sum, const Work& work) const {
    const std::int64_t across = ceil_divide(channels_, tile_channels_);
    const std::int64_t cost = tile_rows() * tile_channels_ * cost_of_sum;
    parallel_for(bands_ * groups_ * across, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index) {
        const std::int64_t band = index / across / groups_;
        const std::int64_t group = index / across % groups_;
        const std::int64_t channel = index % across * tile_channels_;
        const std::int64_t row = first_row(band);
        work(SumTile{row, first_row(band + 1) - row, (group * channels_) + channel,
                     std::min(tile_channels_, channels_ - channel)},
             group, index == begin || channel == 0);
      }
    });
  }

 private:
  std::int64_t first_row(std::int64_t band) const {
    return std::min(rows_, band * row_steps_ / bands_ * kRowsPerStep);
  }

  std::int64_t rows_;
  std::int64_t groups_;
  std::int64_t channels_;
  std::int64_t row_steps_;
  std::int64_t bands_;
  std::int64_t tile_rows_;
  std::int64_t tile_channels_;
};

}  // namespace ingot::integer
