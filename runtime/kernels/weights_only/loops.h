// The vector loops that multiply f32 rows by a panel of quantized weights.
#pragma once

#include <cstdint>

namespace ingot::weights_only {

/// The output channels in one panel, on this CPU.
std::int64_t panel_channels();

/// Each array holds `panel_channels()` entries side by side, for each of its steps along the depth.
struct CodePanel {
  /// A word holds 32 / `bits` neighbouring codes of one channel, the first in the lowest bits.
  const std::int32_t* words;
  /// These have one step for each block. The zero points may be null.
  const float* scales;
  const float* zero_points;
  std::int64_t bits;
  /// Whole words, or the whole depth.
  std::int64_t block_length;
};

/// sums += data * weights, for one panel.
struct RowProduct {
  const float* data;
  std::int64_t data_stride;
  std::int64_t rows;
  std::int64_t depth;
  float* sums;
  std::int64_t sums_stride;
};

/// With more rows, it pays to expand the codes once for all of them.
inline constexpr std::int64_t kMostDirectRows = 4;

/// For up to kMostDirectRows rows and no zero points. The weights never leave the registers.
void multiply_codes(const RowProduct& product, const CodePanel& panel);

/// Writes the weights of the steps [first, first + count) as f32. `first` starts a word, and so
/// much more is written as completes the last word.
void expand_codes(const CodePanel& panel, std::int64_t first, std::int64_t count, float* weights);

}  // namespace ingot::weights_only
