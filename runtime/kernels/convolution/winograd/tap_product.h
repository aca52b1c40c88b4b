// Winograd's 36 products straight from the nine taps, which are transformed on their way through
// the registers. With few tiles that is quicker than reading weights four times as large.
#pragma once

#include "runtime/kernels/convolution/winograd/transforms.h"

namespace ingot::winograd {

/// It works on groups of this many tiles.
inline constexpr std::int64_t kTileGroup = 4;

/// From one tile's points to the next one's.
inline constexpr std::int64_t kTapTileStride = 3 * kBlockChannels;

/// The layout in which it reads the points of so many tiles.
constexpr PointStrides tap_point_strides(std::int64_t tiles) {
  return {kBlockChannels, tiles * kTapTileStride, kPoints * tiles * kBlockChannels};
}

/// Three points of a group of tiles fill the registers with so many vectors of maps.
inline std::int64_t widest_tap_panel() { return machine().tile_vectors / 2; }

struct TapProduct {
  const float* points;
  std::int64_t tiles;  ///< A multiple of kTileGroup.
  std::int64_t channels;
  const float* taps;  ///< A panel with the depth [channels, kTaps].
  std::int64_t vectors;
  float* products;            ///< Gets [kPoints, tiles, the panel's width].
  std::int64_t point_stride;  ///< Of the products.
};

void multiply_taps(const TapProduct& product);

}  // namespace ingot::winograd
