// The int16 arithmetic, which needs no samples.
//
// A dot product is at most the product of its vectors' lengths. So the data and the weights are
// scaled to lengths whose product is below 2^31, and rounded: no 32-bit sum can then overflow, and
// nothing is clipped. A row of data is the last axis, or the channels of one pixel. It is cut into
// blocks, each with a scale and a sum of its own, since longer vectors keep less precision.
#pragma once

#include "ir/tensor.h"

namespace ingot {

inline constexpr std::int64_t kInt16Block = 768;

/// Rounding lengthens a block by less than 14. No element of the data can pass 32,767.
inline constexpr float kInt16DataLength = 32700;
inline constexpr float kInt16WeightLength = 65400;
/// Weights that are longer than this could overflow a sum.
inline constexpr float kInt16MostWeightLength = 65500;

/// Data is scaled only between these lengths, where no scale or product leaves f32's range. Any
/// other block, and one that is not finite, is multiplied as it is.
inline constexpr float kInt16LeastScaled = 0x1p-50F;
inline constexpr float kInt16MostScaled = 0x1p50F;

/// Replaces each element of one row with what its code stands for.
void round_row_to_int16(std::span<double> row);

struct Int16Weights {
  Tensor codes;   ///< s16, in the weights' shape.
  Tensor scales;  ///< f32 [channels].
};

/// For finite f32 weights [channels, depth, taps...]. Each tap's blocks are summed apart.
Int16Weights to_int16_weights(const Tensor& weights);

/// The f32 values of a layer's weights: f32, bf16, or s16 with a scale for each index of an axis.
Tensor real_weights(const Tensor& weights, const Tensor* scales, std::int64_t channel_axis = 0);

}  // namespace ingot
