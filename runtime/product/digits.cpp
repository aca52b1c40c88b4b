#include "runtime/product/digits.h"

#include <hwy/foreach_target.h>

#include <cmath>

// This must follow foreach_target.h.
#include "runtime/product/code_words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

#if HWY_TARGET <= HWY_AVX2

constexpr int kDigits = 3;
constexpr int kDigitBlock = 32;

struct DigitBlock {
  /// The highest first. For four-bit codes, each eight list their even steps and then their odd
  /// ones.
  std::array<std::array<std::int8_t, kDigitBlock>, kDigits> digits;
  /// What each digit's sums start from, since the codes are read as unsigned.
  std::array<std::int32_t, kDigits> corrections;
  float scale;
  float total;
};

template <int Bits>
HWY_INLINE bool write_digits(const float* values, DigitBlock& block) {
  constexpr float kLargestNumber = 127 << 16;
  // Beside a value that is this many times the others together, they would lose bits.
  constexpr float kDwarfs = 64;
  constexpr float kTiny = 1e-30F;
  Floats peaks = splat(0);
  Floats sizes = splat(0);
  Floats totals = splat(0);
  for (int at = 0; at < kDigitBlock; at += kLanes) {
    const Floats x = hn::LoadU(kFloatLanes, values + at);
    peaks = hn::Max(peaks, hn::Abs(x));
    sizes = hn::Add(sizes, hn::Abs(x));
    totals = hn::Add(totals, x);
  }
  const float peak = hn::ReduceMax(kFloatLanes, peaks);
  const float size = hn::ReduceSum(kFloatLanes, sizes);
  if (!std::isfinite(size) || (size > 0 && (peak < kTiny || peak > kDwarfs * (size - peak))))
    return false;
  block.scale = peak / kLargestNumber;
  block.total = hn::ReduceSum(kFloatLanes, totals);
  block.corrections = {};
  for (int at = 0; at < kDigitBlock; at += kLanes) {
    const Floats x = load_in_code_order<Bits>(values + at);
    auto rest = hn::NearestInt(hn::Mul(x, splat(peak > 0 ? kLargestNumber / peak : 0)));
    for (int place = kDigits - 1; place >= 0; --place) {
      const auto digit = hn::ShiftRight<24>(hn::ShiftLeft<24>(rest));
      hn::StoreU(hn::DemoteTo(kSignedByteLanes, digit), kSignedByteLanes,
                 block.digits[place].data() + at);
      block.corrections[place] -= hn::ReduceSum(kIntegerLanes, digit) * (1 << (Bits - 1));
      rest = hn::ShiftRight<8>(hn::Sub(rest, digit));
    }
  }
  return true;
}

/// Gives the exact sums of a block, in units of its scale, and moves `weights` past it.
template <int Bits, int Vectors>
HWY_INLINE void sum_digit_block(const DigitBlock& block, const float*& weights,
                                Floats (&sums)[Vectors]) {
  Floats parts[kDigits][Vectors];
  for_tile<kDigits, Vectors>([&](int place, int v) HWY_ATTR {
    parts[place][v] = splat(std::bit_cast<float>(block.corrections[place]));
  });
  const auto add = [&](int v, Floats codes, int step) HWY_ATTR {
    for_tile<kDigits, 1>([&](int place, int) HWY_ATTR {
      const Floats digits = spread(reinterpret_cast<const std::byte*>(&block.digits[place][step]));
      add_byte_products(codes, digits, parts[place][v]);
    });
  };
  for_tile<kDigitBlock * Bits / 32, Vectors>([&](int word, int v) HWY_ATTR {
    prefetch_weights_after(weights, kLanes);
    add(v, unsigned_codes<Bits>(weights, 0), word * kWordBits / Bits);
    if constexpr (Bits == 4) add(v, unsigned_codes<Bits>(weights, 1), (8 * word) + 4);
    weights += kLanes;
  });
  for_tile<1, Vectors>([&](int, int v) HWY_ATTR {
    const auto part = [&](int place)
                          HWY_ATTR { return hn::BitCast(kIntegerLanes, parts[place][v]); };
    const Floats high = hn::ConvertTo(kFloatLanes, hn::Add(hn::ShiftLeft<8>(part(0)), part(1)));
    sums[v] = hn::MulAdd(high, splat(256), hn::ConvertTo(kFloatLanes, part(2)));
  });
}

template <int Bits, int Vectors = kTileVectors>
HWY_NOINLINE HWY_FLATTEN void multiply_digit_panel(const gemm::Product& product, std::int64_t index,
                                                   std::span<const DigitBlock> blocks) {
  const gemm::Panels::Panel& panel = product.weights->panels[index];
  if constexpr (Vectors > 1) {
    if (panel.vectors < Vectors)
      return multiply_digit_panel<Bits, Vectors - 1>(product, index, blocks);
  }
  const gemm::CodeScales codes = product.weights->codes.value().of_panel(index);
  const float* weights = product.weights->panels.data(index);
  Floats totals[1][Vectors];
  start_tile({product.start != nullptr ? product.start + panel.column : nullptr}, totals);
  std::int64_t at = 0;
  std::int64_t steps = 0;
  for (const DigitBlock& block : blocks) {
    Floats sums[Vectors];
    sum_digit_block<Bits>(block, weights, sums);
    const BlockScales scales(codes, at, panel.width);
    scales.prefetch_later_ones();
    for_tile<1, Vectors>([&](int, int v) HWY_ATTR {
      Floats sum = hn::Mul(sums[v], splat(block.scale));
      if (codes.zero_points != nullptr)
        sum = hn::NegMulAdd(
            hn::Load(kFloatLanes, codes.zero_points + (at * panel.width) + (v * kLanes)),
            splat(block.total), sum);
      totals[0][v] = hn::MulAdd(sum, scales[v * kLanes], totals[0][v]);
    });
    steps += kDigitBlock;
    if (steps < codes.block_length) continue;
    steps = 0;
    ++at;
  }
  finish_in_memory(totals, *product.finish, product.finish->moved(product.place, 0, panel.column),
                   1, panel.columns - ((Vectors - 1) * kLanes));
}

template <int Bits>
bool multiply_digits_of(const gemm::Product& product, IndexRange panels,
                        std::span<std::byte> scratch) {
  const gemm::Run& run = product.rows.runs.front();
  const std::span blocks(reinterpret_cast<DigitBlock*>(scratch.data()), run.words / kDigitBlock);
  if (run.words % kDigitBlock != 0 ||
      product.weights->codes.value().block_length % kDigitBlock != 0 ||
      blocks.size_bytes() > scratch.size()) {
    return false;
  }
  const auto* row = reinterpret_cast<const float*>(product.rows.data + run.offset);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (!write_digits<Bits>(row + (i * kDigitBlock), blocks[i])) return false;
  }
  for (std::int64_t index = panels.begin; index < panels.end; ++index)
    multiply_digit_panel<Bits>(product, index, blocks);
  return true;
}

bool multiply_digits(const gemm::Product& product, IndexRange panels,
                     std::span<std::byte> scratch) {
  const bool has_nibbles = product.weights->codes.value().bits == 4;
  return (has_nibbles ? multiply_digits_of<4> : multiply_digits_of<8>)(product, panels, scratch);
}

#else

/// No CPU has VNNI without AVX2.
bool multiply_digits(const gemm::Product& /*product*/, IndexRange /*panels*/,
                     std::span<std::byte> /*scratch*/) {
  return false;
}

#endif

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(multiply_digits);

bool gemm::multiply_in_digits(const Product& product, IndexRange panels,
                              std::span<std::byte> scratch) {
  return product.row_count == 1 && product.weights->codes && !product.weights->is_int16() &&
         machine().has_vnni() && product.rows.runs.size() == 1 && product.sums.data == nullptr &&
         product.scaling.columns == nullptr &&
         INGOT_DISPATCH(multiply_digits)(product, panels, scratch);
}

}  // namespace ingot
#endif
