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
    /// As in CodeScales. It spares a tenth of the bytes of four-bit weights.
    bool has_short_scales = false;

    CodeScales of_panel(std::int64_t index) const {
      return {scales.data(index), zero_points ? zero_points->data(index) : nullptr, block_length,
              bits, has_short_scales};
    }
  };

  /// From rows [columns, depth] of signed codes, and matrices [columns, blocks] of any type. Codes
  /// of 16 bits make an int16 product, and give nothing if a sum could overflow.
  static std::optional<Weights> of_codes(const Tensor& codes, std::int64_t bits,
                                         std::int64_t block_length, const Tensor& scales,
                                         const Tensor* zero_points = nullptr);

  /// For int16, with a scale for each column. The caller sees to it that no sum can overflow.
  static Weights of_int16(Panels panels, const Tensor& scales);
  static Weights of_int16(Panels panels, Panels scales);

  bool is_int16() const { return codes && codes->bits == 16; }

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
