// The inner loops of the integer products. Their sums are exact, and wrap at 32 bits.
//
// Weights lie in panels [step][panel_width()][4 bytes]. A step multiplies four bytes of a row of
// data with those of each channel: as four u8 by four s8, or as two i16 by two i16.
#pragma once

#include "runtime/kernels/integer/tile.h"

namespace ingot::integer {

inline constexpr std::int64_t kStepBytes = 4;

/// Multiples of this many rows are the most efficient.
inline constexpr std::int64_t kRowsPerStep = 6;

/// The output channels in one panel, on this CPU.
std::int64_t panel_width();

struct PanelProduct {
  /// For bytes, the steps that may be added in 16 bits, as in ir/partial_sums.h. For i16 it is 0.
  int pairs_in_run;
  std::int64_t steps;
  Rows<const std::byte> data;
  std::int64_t row_count;
  /// As many as the channels need, one after the other.
  const std::byte* panels;
  std::int64_t channels;
  /// What the sums start from, or null for 0. It may be the sums, or have a stride of 0. It is
  /// read, and the sums are written, up to the next half panel.
  Rows<const std::int32_t> initial;
  Rows<std::int32_t> sums;
  /// How far the data, and the sums with what they start from, move from one panel to the next.
  std::int64_t data_advance = 0;
  std::int64_t sums_advance = panel_width();
  /// What to fetch from memory meanwhile, and how much of it during each panel. By default that is
  /// the next panel.
  const std::byte* upcoming = nullptr;
  std::int64_t upcoming_bytes = 0;
};

void multiply_panels(const PanelProduct& product);

}  // namespace ingot::integer
