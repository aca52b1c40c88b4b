#include "runtime/kernels/quantization/wide_loops.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/quantization/wide_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using SumTag = hn::FixedTag<std::int32_t, HWY_LANES(std::int32_t)>;
using WideTag = hn::Repartition<std::int16_t, SumTag>;
using Sums = hn::Vec<SumTag>;
using Wide = hn::Vec<WideTag>;

constexpr SumTag kSums;
constexpr WideTag kWide;
constexpr std::int64_t kLanes = hn::MaxLanes(kSums);
/// Six rows of two vectors, the weights and a product just fill AVX2's sixteen registers.
constexpr std::int64_t kPanelWidth = 2 * kLanes;

HWY_INLINE Sums add_pairs(Wide a, Wide b, Sums sums) {
  return hn::Add(sums, hn::WidenMulPairwiseAdd(kSums, a, b));
}

template <class Byte>
void widen_bytes(const Byte* codes, int zero_point, std::int64_t count, std::int16_t* wide) {
  const hn::Rebind<Byte, WideTag> bytes;
  const Wide offset = hn::Set(kWide, static_cast<std::int16_t>(zero_point));
  std::int64_t i = 0;
  for (; i + (2 * kLanes) <= count; i += 2 * kLanes) {
    hn::StoreU(hn::Sub(hn::PromoteTo(kWide, hn::LoadU(bytes, codes + i)), offset), kWide, wide + i);
  }
  for (; i < count; ++i) wide[i] = static_cast<std::int16_t>(codes[i] - zero_point);
}

void widen_codes(Codes codes, int zero_point, std::int64_t count, std::int16_t* wide) {
  if (codes.is_signed) {
    widen_bytes(reinterpret_cast<const std::int8_t*>(codes.bytes), zero_point, count, wide);
  } else {
    widen_bytes(reinterpret_cast<const std::uint8_t*>(codes.bytes), zero_point, count, wide);
  }
}

std::int64_t panel_width() { return kPanelWidth; }

template <int RowCount>
HWY_NOINLINE void multiply_step(Rows<const std::int16_t> data, std::int64_t pairs,
                                const std::int16_t* panel, std::int64_t channels,
                                Rows<std::int32_t> sums) {
  std::array<Sums, RowCount> low;
  std::array<Sums, RowCount> high;
  HWY_UNROLL(kRowsPerStep)
  for (int row = 0; row < RowCount; ++row) low[row] = high[row] = hn::Zero(kSums);
  for (std::int64_t pair = 0; pair < pairs; ++pair, panel += 2 * kPanelWidth) {
    const Wide low_weights = hn::Load(kWide, panel);
    const Wide high_weights = hn::Load(kWide, panel + kPanelWidth);
    HWY_UNROLL(kRowsPerStep)
    for (int row = 0; row < RowCount; ++row) {
      std::int32_t both = 0;
      std::memcpy(&both, data[row] + (2 * pair), sizeof both);
      const Wide values = hn::BitCast(kWide, hn::Set(kSums, both));
      low[row] = add_pairs(values, low_weights, low[row]);
      high[row] = add_pairs(values, high_weights, high[row]);
    }
  }
  HWY_UNROLL(kRowsPerStep)
  for (int row = 0; row < RowCount; ++row) {
    hn::StoreN(low[row], kSums, sums[row], channels);
    if (channels > kLanes) hn::StoreN(high[row], kSums, sums[row] + kLanes, channels - kLanes);
  }
}

void multiply_panels(Rows<const std::int16_t> data, std::int64_t row_count, std::int64_t pairs,
                     const std::int16_t* weights, std::int64_t channels, Rows<std::int32_t> sums) {
  constexpr std::array kSteps{&multiply_step<1>, &multiply_step<2>, &multiply_step<3>,
                              &multiply_step<4>, &multiply_step<5>, &multiply_step<6>};
  static_assert(kSteps.size() == kRowsPerStep);
  for (std::int64_t channel = 0; channel < channels; channel += kPanelWidth) {
    for (std::int64_t row = 0; row < row_count; row += kRowsPerStep) {
      kSteps[std::min(kRowsPerStep, row_count - row) - 1](
          {data[row], data.stride}, pairs, weights + (channel * 2 * pairs), channels - channel,
          {sums[row] + channel, sums.stride});
    }
  }
}

void multiply_depthwise(const std::int16_t* const* taps, std::int64_t tap_count,
                        const std::int16_t* weights, std::int64_t channels, std::int32_t* sums) {
  const hn::Rebind<std::int16_t, SumTag> half;
  std::int64_t channel = 0;
  for (; channel + kLanes <= channels; channel += kLanes) {
    Sums total = hn::Zero(kSums);
    for (std::int64_t tap = 0; tap < tap_count; ++tap) {
      const Sums values = hn::PromoteTo(kSums, hn::LoadU(half, taps[tap] + channel));
      const Wide factors = hn::LoadU(kWide, weights + (2 * ((tap * channels) + channel)));
      total = add_pairs(hn::BitCast(kWide, values), factors, total);
    }
    hn::StoreU(total, kSums, sums + channel);
  }
  for (; channel < channels; ++channel) {
    std::int64_t total = 0;
    for (std::int64_t tap = 0; tap < tap_count; ++tap) {
      total += taps[tap][channel] * weights[2 * ((tap * channels) + channel)];
    }
    sums[channel] = static_cast<std::int32_t>(total);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ingot {

HWY_EXPORT(widen_codes);
HWY_EXPORT(panel_width);
HWY_EXPORT(multiply_panels);
HWY_EXPORT(multiply_depthwise);

void widen_codes(Codes codes, int zero_point, std::int64_t count, std::int16_t* wide) {
  HWY_DYNAMIC_DISPATCH(widen_codes)(codes, zero_point, count, wide);
}

std::int64_t panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width)(); }

void multiply_panels(Rows<const std::int16_t> data, std::int64_t row_count, std::int64_t pairs,
                     const std::int16_t* weights, std::int64_t channels, Rows<std::int32_t> sums) {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(data, row_count, pairs, weights, channels, sums);
}

void multiply_depthwise(const std::int16_t* const* taps, std::int64_t tap_count,
                        const std::int16_t* weights, std::int64_t channels, std::int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(multiply_depthwise)(taps, tap_count, weights, channels, sums);
}

}  // namespace ingot
#endif
