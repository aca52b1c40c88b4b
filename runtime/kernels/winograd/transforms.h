// The transforms of Winograd's F(4x4, 3x3), with the interpolation points 0, ±1, ±2 and infinity.
//
// A 6x6 patch of the input and a 3x3 kernel each become 36 numbers, whose 36 products hold a 4x4
// tile of the output: a quarter of the direct method's multiplications.
#pragma once

#include <array>

#include "ir/tensor.h"

namespace ingot::winograd {

inline constexpr std::int64_t kTile = 4;
inline constexpr std::int64_t kPatch = 6;
inline constexpr std::int64_t kPoints = kPatch * kPatch;

/// From [maps, channels, 3, 3] to [kPoints, channels, maps].
Tensor transform_weights(const Tensor& weights);

/// `pixels` points to the channels of each pixel of a patch, row by row. Point p of channel c goes
/// to `points[p * point_stride + c]`.
void transform_patch(const std::array<const float*, kPoints>& pixels, std::int64_t channels,
                     float* points, std::int64_t point_stride);

/// The way back, into a dense [kTile, kTile, maps], with the bias added.
void transform_tile(const float* points, std::int64_t point_stride, const float* bias,
                    std::int64_t maps, float* tile);

}  // namespace ingot::winograd
