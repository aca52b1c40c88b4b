#include "runtime/product/exact/byte_loops.h"

#include <hwy/foreach_target.h>

#include "ir/partial_sums.h"
// This must follow foreach_target.h.
#include "runtime/simd/integer_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::integer::HWY_NAMESPACE {
namespace {

template <class Byte>
void widen_bytes(const Byte* codes, int zero_point, std::int64_t count, std::int16_t* words) {
  const hn::Rebind<Byte, WordTag> bytes;
  const Words offset = hn::Set(kWords, static_cast<std::int16_t>(zero_point));
  std::int64_t i = 0;
  for (; i + kWordLanes <= count; i += kWordLanes) {
    hn::StoreU(hn::Sub(hn::PromoteTo(kWords, hn::LoadU(bytes, codes + i)), offset), kWords,
               words + i);
  }
  for (; i < count; ++i) words[i] = static_cast<std::int16_t>(codes[i] - zero_point);
}

void widen_codes(Codes codes, int zero_point, std::int64_t count, std::int16_t* words) {
  if (codes.is_signed) {
    widen_bytes(reinterpret_cast<const std::int8_t*>(codes.bytes), zero_point, count, words);
  } else {
    widen_bytes(reinterpret_cast<const std::uint8_t*>(codes.bytes), zero_point, count, words);
  }
}

/// Adds up one vector of a panel's columns in the very lanes in which their products will meet.
bool runs_keep_bound(Strided<const float> weights, std::int64_t steps, int pairs) {
  const auto pair_sums = [](auto bytes) HWY_ATTR {
    return hn::SatWidenMulPairwiseAdd(kWords, hn::Set(kUnsignedBytes, 1), bytes);
  };
  Words largest = hn::Zero(kWords);
  for (std::int64_t start = 0; start < steps; start += pairs) {
    Words all = hn::Zero(kWords);
    Words negative = all;
    for (std::int64_t step = start; step < std::min(start + pairs, steps); ++step) {
      const auto bytes =
          hn::Load(kSignedBytes, reinterpret_cast<const std::int8_t*>(weights[step]));
      all = hn::Add(all, pair_sums(bytes));
      negative = hn::Sub(negative, pair_sums(hn::Min(bytes, hn::Zero(kSignedBytes))));
    }
    largest = hn::Max(largest, hn::Max(negative, hn::Add(all, negative)));
  }
  return hn::ReduceMax(kWords, largest) <= kMaxRunSum;
}

std::int64_t larger_signed_total(std::span<const std::int8_t> weights) {
  const hn::Repartition<std::uint64_t, SumTag> totals;
  const auto zero = hn::Zero(kSignedBytes);
  auto positive = hn::Zero(totals);
  auto negative = positive;
  for (std::size_t at = 0; at < weights.size(); at += hn::Lanes(kSignedBytes)) {
    const auto bytes = hn::LoadN(kSignedBytes, &weights[at], weights.size() - at);
    const auto above = hn::Max(bytes, zero);
    positive = hn::Add(positive, hn::SumsOf8(hn::BitCast(kUnsignedBytes, above)));
    negative = hn::Add(negative, hn::SumsOf8(hn::BitCast(kUnsignedBytes, hn::Sub(above, bytes))));
  }
  return static_cast<std::int64_t>(
      std::max(hn::ReduceSum(totals, positive), hn::ReduceSum(totals, negative)));
}

void multiply_depthwise(const std::int16_t* data, const std::int16_t* weights, std::int64_t taps,
                        std::int64_t channels, std::int32_t* sums) {
  const hn::Rebind<std::uint16_t, SumTag> half;
  // Each number is paired with a zero.
  const auto load = [&](const std::int16_t* from) HWY_ATTR {
    return hn::BitCast(
        kWords,
        hn::PromoteTo(kSums, hn::LoadU(half, reinterpret_cast<const std::uint16_t*>(from))));
  };
  std::int64_t channel = 0;
  for (; channel + kLanes <= channels; channel += kLanes) {
    Sums total = hn::Zero(kSums);
    for (std::int64_t at = channel; at < taps * channels; at += channels) {
      total = hn::Add(total, hn::WidenMulPairwiseAdd(kSums, load(data + at), load(weights + at)));
    }
    hn::StoreU(total, kSums, sums + channel);
  }
  for (; channel < channels; ++channel) {
    std::int64_t total = 0;
    for (std::int64_t at = channel; at < taps * channels; at += channels) {
      total += data[at] * weights[at];
    }
    sums[channel] = static_cast<std::int32_t>(total);
  }
}

}  // namespace
}  // namespace ingot::integer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot::integer {

HWY_EXPORT(widen_codes);
HWY_EXPORT(larger_signed_total);
HWY_EXPORT(runs_keep_bound);
HWY_EXPORT(multiply_depthwise);

void widen_codes(Codes codes, int zero_point, std::int64_t count, std::int16_t* words) {
  INGOT_DISPATCH(widen_codes)(codes, zero_point, count, words);
}

int longest_safe_run(const gemm::Panels& panels, int pairs) {
  const auto keep_bound = INGOT_DISPATCH(runs_keep_bound);
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    const std::int64_t width = panels[index].width;
    for (std::int64_t column = 0; column < width; column += machine().lanes) {
      while (pairs > 0 &&
             !keep_bound({panels.data(index) + column, width}, panels.depth(), pairs)) {
        pairs /= 2;
      }
    }
  }
  return pairs;
}

std::int64_t larger_signed_total(std::span<const std::int8_t> weights) {
  return INGOT_DISPATCH(larger_signed_total)(weights);
}

void multiply_depthwise(const std::int16_t* data, const std::int16_t* weights, std::int64_t taps,
                        std::int64_t channels, std::int32_t* sums) {
  INGOT_DISPATCH(multiply_depthwise)(data, weights, taps, channels, sums);
}

}  // namespace ingot::integer
#endif
