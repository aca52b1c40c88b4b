#include "runtime/kernels/integer/tile_grid.h"

namespace ingot::integer {

TileGrid::TileGrid(std::int64_t rows, std::int64_t most_rows, std::int64_t groups,
                   std::int64_t channels)
    : rows_(rows),
      groups_(groups),
      channels_(channels),
      row_steps_(ceil_divide(rows, kRowsPerStep)),
      bands_(ceil_divide(row_steps_, ceil_divide(most_rows, kRowsPerStep))) {
  const std::int64_t threads = thread_count();
  if (bands_ > threads) bands_ = std::min(row_steps_, round_up(bands_, threads));
  tile_rows_ = ceil_divide(row_steps_, bands_) * kRowsPerStep;
  const std::int64_t share = ceil_divide(channels, ceil_divide(threads, bands_ * groups));
  tile_channels_ = round_up(std::min(kUsualChannels, share), panel_width());
}

}  // namespace ingot::integer
