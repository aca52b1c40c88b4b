// The right side of a product: panels, and what their words mean.
#pragma once

#include "runtime/product/tile.h"

namespace ingot::gemm {

struct Weights {
  /// For weights that multiply floats, and stand for (code - zero_point) * scale.
  struct Codes {
    std::int64_t bits;
    /// The steps that share a scale: whole words, or the whole depth.
    std::int64_t block_length;
    /// These have one step for each block.
    Panels scales;
    std::optional<Panels> zero_points;
  };

  /// From rows [columns, depth] of signed codes, and matrices [columns, blocks] of any type.
  static Weights of_codes(const Tensor& codes, std::int64_t bits, std::int64_t block_length,
                          const Tensor& scales, const Tensor* zero_points = nullptr);

  /// The sum of each column of s8 weights, in whole vectors.
  Tensor byte_totals() const;

  Panels panels;
  const Tile* tile = &f32_tile();
  std::optional<Codes> codes;
};

/// What the sums of u8 data start from, so that its zero point counts as zero.
void write_corrections(const std::int32_t* totals, int zero_point, std::span<std::int32_t> start);

/// Deeper int8 sums could overflow 32 bits.
inline constexpr std::int64_t kDeepestInt8 = INT32_MAX / (UINT8_MAX * 128);

}  // namespace ingot::gemm
