// The transforms of F(4x4, 3x3) at the points 0, 1, -1, 2, -2 and infinity, scaled to integers.
//
// A patch's points are at most 100 * 255 and a kernel's at most 144 * 128, so both fit i16. The
// transform back gives 576 = 64 * 9 times the sums, modulo 2^32 however the steps before it wrap.
// 9 has an inverse modulo 2^32, so only the 64 costs bits: sums of 26 bits come back exactly.
#pragma once

#include <array>

#include "runtime/product/exact/sums.h"

namespace ingot::integer {

inline constexpr std::int64_t kKernelSide = 3;
inline constexpr std::int64_t kTaps = kKernelSide * kKernelSide;
inline constexpr std::int64_t kSquareSide = 4;
inline constexpr std::int64_t kPatchSide = kSquareSide + kKernelSide - 1;
inline constexpr std::int64_t kPoints = kPatchSide * kPatchSide;

/// Sums must stay below this in magnitude.
inline constexpr std::int64_t kWinogradSumLimit = std::int64_t{1} << 25;

/// From one panel's taps [step][tap][map][2] to one panel of i16 for each point.
void transform_kernels(const std::int8_t* taps, std::int64_t steps, std::int16_t* points);

/// The lines of points that share their arithmetic.
inline constexpr std::array<std::array<std::int64_t, 2>, 3> kLinePairs{{{1, 2}, {3, 4}, {0, 5}}};

/// The same for the 12 points of one of these pairs, but without each point's constant factor.
void transform_kernel_lines(const std::int8_t* taps, std::int64_t steps, std::size_t pair,
                            std::int16_t* points);

/// Makes up for those factors. Each point holds [count, panel_width()] products.
void scale_products(Strided<std::int32_t> points, std::int64_t count);

/// From the 36 pixels of a patch, less the zero point. There are at least `panel_width()` channels.
void transform_patch(const std::array<const std::uint8_t*, kPoints>& pixels, int zero_point,
                     std::int64_t channels, Strided<std::int16_t> points);

/// For `count` squares of one panel. Each point holds [count, panel_width()] products. The sums
/// are 4 lines of `4 * count` pixels, which are `pixel_stride` apart.
void transform_squares(Strided<const std::int32_t> points, std::int64_t count,
                       Strided<std::int32_t> lines, std::int64_t pixel_stride);

}  // namespace ingot::integer
