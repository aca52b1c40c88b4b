// The transforms of Winograd's F(4x4, 3x3), with the interpolation points 0, ±5/8, ±3/2 and
// infinity, which magnify rounding errors much less than whole numbers do.
//
// A 6x6 patch of the input and a 3x3 kernel each become 36 numbers, whose 36 products hold a 4x4
// tile of the output: a quarter of the direct method's multiplications. The method's fractions are
// all in the last transform, so that the kernel's is cheap enough to repeat in every run.
#pragma once

#include <array>

#include "runtime/product/finish.h"
#include "runtime/product/panels.h"

namespace ingot::winograd {

inline constexpr std::int64_t kTile = 4;
inline constexpr std::int64_t kPatch = 6;
inline constexpr std::int64_t kPoints = kPatch * kPatch;
inline constexpr std::int64_t kTaps = 9;
inline constexpr float kNearPoint = 0.625F;
inline constexpr float kFarPoint = 1.5F;

/// The transformed patches lie in blocks of this many channels.
inline constexpr std::int64_t kBlockChannels = 32;

/// The distances in floats between the parts of a transformed patch. Points go in triples, which
/// are the halves of its rows.
struct PointStrides {
  std::int64_t point;
  std::int64_t triple;
  std::int64_t block;
};

/// From [maps, channels, 3, 3] to panels of the depth [kPoints, channels].
gemm::Panels transform_weights(const Tensor& weights);

struct Patch {
  /// The channels of each pixel, row by row.
  std::array<const float*, kPoints> pixels;
  std::int64_t channels;
  /// The part of its tile that lies inside the image.
  std::int64_t height;
  std::int64_t width;
};

/// Writes whole vectors. The method spreads each pixel's rounding error over the tile, so this
/// returns false if some pixels are not finite, or dwarf a window that does not hold them.
bool transform_patch(const Patch& patch, float* points, const PointStrides& strides);

/// The products of one tile and one panel, and where they go.
struct TileProducts {
  const float* products;
  std::int64_t point_stride;
  const float* bias;  ///< Of the panel.
  std::int64_t maps;  ///< In the panel.
  gemm::Place place;
  std::int64_t image_width;
  /// The part of the tile that lies inside the image.
  std::int64_t height;
  std::int64_t width;
};

/// The way back: adds the bias, finishes and writes.
void transform_tile(const TileProducts& tile, const gemm::Finish& finish);

}  // namespace ingot::winograd
