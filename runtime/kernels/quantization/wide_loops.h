// The vector loops of the widening kernels. Bytes less their zero point fit 9 bits, so a pair of
// products fits i32 and nothing saturates on any CPU. Longer sums wrap.
#pragma once

#include "runtime/kernels/quantization/codes.h"

namespace ingot {

void widen_codes(Codes codes, int zero_point, std::int64_t count, std::int16_t* wide);

/// The output channels in one panel of packed weights, on this CPU.
std::int64_t panel_width();

/// The rows that one step of `multiply_panels` takes. Multiples of it are the most efficient.
inline constexpr std::int64_t kRowsPerStep = 6;

/// Rows of numbers, `stride` elements apart.
template <class T>
struct Rows {
  T* first;
  std::int64_t stride;

  T* operator[](std::int64_t row) const { return first + (row * stride); }
};

/// Writes `row_count` x `channels` sums. The weights are [panel][pair][panel_width()][2], and each
/// row of the data has `2 * pairs` readable elements.
void multiply_panels(Rows<const std::int16_t> data, std::int64_t row_count, std::int64_t pairs,
                     const std::int16_t* weights, std::int64_t channels, Rows<std::int32_t> sums);

/// sums[c] is the sum of taps[t][c] * weights[t][c]. Each weight is followed by a zero.
void multiply_depthwise(const std::int16_t* const* taps, std::int64_t tap_count,
                        const std::int16_t* weights, std::int64_t channels, std::int32_t* sums);

}  // namespace ingot
