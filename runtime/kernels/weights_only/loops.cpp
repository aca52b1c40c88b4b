#include "runtime/kernels/weights_only/loops.h"

#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace ingot::weights_only::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kReals;
constexpr hn::ScalableTag<std::int32_t> kWords;
using Reals = hn::Vec<decltype(kReals)>;
using Words = hn::Vec<decltype(kWords)>;

constexpr std::int64_t kLanes = hn::MaxLanes(kReals);
/// The sums of four rows take half of the 32 registers of AVX-512, or of the usual 16.
constexpr int kVectors = kLanes >= 16 ? 4 : 2;
constexpr std::int64_t kWidth = kVectors * kLanes;
constexpr int kWordBits = 32;
/// Weights come from memory, and the CPU's own prefetching stops at each page.
constexpr std::int64_t kPrefetchWords = 512;
constexpr std::int64_t kLineWords = 16;

HWY_INLINE void prefetch_after(const std::int32_t* words) {
  HWY_UNROLL(4)
  for (std::int64_t i = 0; i < kWidth; i += kLineWords) hwy::Prefetch(words + kPrefetchWords + i);
}

/// Takes the word's last code, and moves the one before it into its place.
template <int Bits>
HWY_INLINE Reals pop_code(Words& word) {
  const Reals code = hn::ConvertTo(kReals, hn::ShiftRight<kWordBits - Bits>(word));
  word = hn::ShiftLeft<Bits>(word);
  return code;
}

/// Adds the products with the first `count` codes of each word.
template <int Rows, int Bits>
HWY_INLINE void add_word(const float* data, std::int64_t stride, const std::int32_t* step,
                         int count, std::array<Reals, std::size_t{Rows} * kVectors>& sums) {
  std::array<Words, kVectors> words;
  HWY_UNROLL(4)
  for (int v = 0; v < kVectors; ++v) {
    words[v] = hn::ShiftLeftSame(hn::Load(kWords, step + (v * kLanes)), kWordBits - (count * Bits));
  }
  HWY_UNROLL(4)
  for (int k = count - 1; k >= 0; --k) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      const Reals code = pop_code<Bits>(words[v]);
      HWY_UNROLL(4)
      for (int row = 0; row < Rows; ++row) {
        Reals& sum = sums[(row * kVectors) + v];
        sum = hn::MulAdd(hn::Set(kReals, data[(row * stride) + k]), code, sum);
      }
    }
  }
}

template <int Rows, int Bits>
HWY_NOINLINE void multiply_direct(RowProduct product, const CodePanel& panel) {
  constexpr int kCodes = kWordBits / Bits;
  const std::int32_t* step = panel.words;
  const float* scales = panel.scales;
  for (std::int64_t k = 0; k < product.depth; scales += kWidth) {
    const std::int64_t end = std::min(k + panel.block_length, product.depth);
    std::array<Reals, std::size_t{Rows} * kVectors> sums;
    HWY_UNROLL(16)
    for (int i = 0; i < Rows * kVectors; ++i) sums[i] = hn::Zero(kReals);
    for (; k + kCodes <= end; k += kCodes, step += kWidth) {
      prefetch_after(step);
      add_word<Rows, Bits>(product.data + k, product.data_stride, step, kCodes, sums);
    }
    if (k < end) {
      add_word<Rows, Bits>(product.data + k, product.data_stride, step, static_cast<int>(end - k),
                           sums);
      k = end;
    }
    HWY_UNROLL(16)
    for (int i = 0; i < Rows * kVectors; ++i) {
      const std::int64_t column = i % kVectors * kLanes;
      float* total = product.sums + (i / kVectors * product.sums_stride) + column;
      hn::Store(hn::MulAdd(sums[i], hn::Load(kReals, scales + column), hn::Load(kReals, total)),
                kReals, total);
    }
  }
}

template <int Bits>
constexpr std::array kDirect{&multiply_direct<1, Bits>, &multiply_direct<2, Bits>,
                             &multiply_direct<3, Bits>, &multiply_direct<4, Bits>};
static_assert(kDirect<8>.size() == kMostDirectRows);

void multiply_codes(const RowProduct& product, const CodePanel& panel) {
  (panel.bits == 4 ? kDirect<4> : kDirect<8>)[product.rows - 1](product, panel);
}

template <int Bits>
void expand(CodePanel panel, std::int64_t first, std::int64_t count, float* weights) {
  constexpr int kCodes = kWordBits / Bits;
  const std::int32_t* step = panel.words + (first / kCodes * kWidth);
  for (std::int64_t k = first, block = first / panel.block_length; k < first + count; ++block) {
    const std::int64_t end = std::min((block + 1) * panel.block_length, first + count);
    for (; k < end; k += kCodes, step += kWidth, weights += kCodes * kWidth) {
      prefetch_after(step);
      for (std::int64_t column = 0; column < kWidth; column += kLanes) {
        const std::int64_t at = (block * kWidth) + column;
        const Reals scale = hn::Load(kReals, panel.scales + at);
        const Reals zero_point = panel.zero_points != nullptr
                                     ? hn::Load(kReals, panel.zero_points + at)
                                     : hn::Zero(kReals);
        Words word = hn::Load(kWords, step + column);
        HWY_UNROLL(8)
        for (int i = kCodes - 1; i >= 0; --i) {
          hn::Store(hn::Mul(hn::Sub(pop_code<Bits>(word), zero_point), scale), kReals,
                    weights + (i * kWidth) + column);
        }
      }
    }
  }
}

void expand_codes(const CodePanel& panel, std::int64_t first, std::int64_t count, float* weights) {
  (panel.bits == 4 ? expand<4> : expand<8>)(panel, first, count, weights);
}

std::int64_t panel_channels() { return kWidth; }

}  // namespace
}  // namespace ingot::weights_only::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/kernels/dispatch.h"

namespace ingot::weights_only {

HWY_EXPORT(panel_channels);
HWY_EXPORT(multiply_codes);
HWY_EXPORT(expand_codes);

std::int64_t panel_channels() { return INGOT_DISPATCH(panel_channels)(); }

void multiply_codes(const RowProduct& product, const CodePanel& panel) {
  INGOT_DISPATCH(multiply_codes)(product, panel);
}

void expand_codes(const CodePanel& panel, std::int64_t first, std::int64_t count, float* weights) {
  INGOT_DISPATCH(expand_codes)(panel, first, count, weights);
}

}  // namespace ingot::weights_only
#endif
