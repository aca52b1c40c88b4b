// Floats times weights that stay quantized.
#include <hwy/foreach_target.h>

#include "runtime/product/tile.h"
// This must follow foreach_target.h.
#include "runtime/product/code_words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

/// Takes the word's last code, and moves the one before it into its place.
template <int Bits>
HWY_INLINE Floats pop_code(Integers& word) {
  const Floats code = hn::ConvertTo(kFloatLanes, hn::ShiftRight<kWordBits - Bits>(word));
  word = hn::ShiftLeft<Bits>(word);
  return code;
}

/// Calls `work(begin, end, block)` for each part of `count` steps that has one scale.
template <class Work>
HWY_INLINE void for_each_code_block(const Pass& pass, std::int64_t count, const Work& work) {
  const std::int64_t length = pass.codes.block_length;
  const std::int64_t first = pass.codes.first_step;
  for (std::int64_t k = 0, block = first / length; k < count; ++block) {
    const std::int64_t end = std::min(((block + 1) * length) - first, count);
    work(k, end, block);
    k = end;
  }
}

/// The weights never leave the registers. A pass has one run.
template <int Bits>
struct WidenedCodes : Arithmetic<WidenedCodes<Bits>> {
  static constexpr int kCodes = kWordBits / Bits;
  static constexpr Ending kEnding = Ending::InMemory;
  static constexpr int height(int /*vectors*/) { return gemm::kMostCodeRows; }

  /// Adds the products with the first `count` codes of each word.
  template <int Rows, int Vectors>
  static HWY_INLINE void add_word(TileReader<Rows>& reader, std::int64_t offset, int count,
                                  Floats (&sums)[Rows][Vectors]) {
    prefetch_weights_after(reader.weights, Vectors * kLanes);
    Integers words[Vectors];
    for_tile<1, Vectors>([&](int, int v) HWY_ATTR {
      words[v] = hn::ShiftLeftSame(load_code_words(reader.weights + (v * kLanes)),
                                   kWordBits - (count * Bits));
    });
    reader.weights += Vectors * kLanes;
    HWY_UNROLL(4)
    for (int k = count - 1; k >= 0; --k) {
      for_tile<1, Vectors>([&](int, int v) HWY_ATTR {
        const Floats code = pop_code<Bits>(words[v]);
        for_tile<Rows, 1>([&](int r, int) HWY_ATTR {
          sums[r][v] =
              hn::MulAdd(spread(reader.rows[r] + offset + (k * kWordBytes)), code, sums[r][v]);
        });
      });
    }
  }

  template <int Loaded, int Rows, int Vectors>
  static HWY_INLINE void compute(const Pass& pass, TileReader<Rows>& reader,
                                 Strided<const float> start, Floats (&totals)[Rows][Vectors]) {
    const gemm::Run run = pass.rows.runs.front();
    start_tile(start, totals);
    for_each_code_block(
        pass, run.words, [&](std::int64_t k, std::int64_t end, std::int64_t block) HWY_ATTR {
          Floats sums[Rows][Vectors];
          start_tile({}, sums);
          for (; k + kCodes <= end; k += kCodes) {
            add_word(reader, run.offset + (k * kWordBytes), kCodes, sums);
          }
          if (k < end) {
            add_word(reader, run.offset + (k * kWordBytes), static_cast<int>(end - k), sums);
          }
          const BlockScales scales(pass.codes, block, Vectors * kLanes);
          for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
            totals[r][v] = hn::MulAdd(sums[r][v], scales[v * kLanes], totals[r][v]);
          });
        });
  }
};

template <int Bits>
HWY_FLATTEN void expand_codes_of(const Pass& pass, std::int64_t count, float* weights) {
  constexpr int kCodes = kWordBits / Bits;
  const std::int64_t width = pass.panel.width;
  const gemm::CodeScales codes = pass.codes;
  const float* step = pass.weights;
  for_each_code_block(
      pass, count, [&](std::int64_t k, std::int64_t end, std::int64_t block) HWY_ATTR {
        const BlockScales scales(codes, block, width);
        for (; k < end; k += kCodes, step += width, weights += kCodes * width) {
          prefetch_weights_after(step, width);
          for (std::int64_t column = 0; column < width; column += kLanes) {
            const Floats scale = scales[column];
            const Floats zero_point =
                codes.zero_points != nullptr
                    ? hn::Load(kFloatLanes, codes.zero_points + (block * width) + column)
                    : splat(0);
            Integers word = load_code_words(step + column);
            HWY_UNROLL(8)
            for (int i = kCodes - 1; i >= 0; --i) {
              hn::Store(hn::Mul(hn::Sub(pop_code<Bits>(word), zero_point), scale), kFloatLanes,
                        weights + (i * width) + column);
            }
          }
        }
      });
}

void expand_any_codes(const Pass& pass, std::int64_t bits, std::int64_t count, float* weights) {
  if (bits == 16) return expand_codes_of<16>(pass, count, weights);
  (bits == 4 ? expand_codes_of<4> : expand_codes_of<8>)(pass, count, weights);
}

gemm::Tile make_codes_tile(std::int64_t bits) {
  return bits == 4 ? tile_of<WidenedCodes<4>>() : tile_of<WidenedCodes<8>>();
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(expand_any_codes);
HWY_EXPORT(make_codes_tile);

const gemm::Tile& gemm::codes_tile(std::int64_t bits) {
  static const Tile nibbles = INGOT_DISPATCH(make_codes_tile)(4);
  static const Tile bytes = INGOT_DISPATCH(make_codes_tile)(8);
  return bits == 4 ? nibbles : bytes;
}

void gemm::expand_codes(const Pass& pass, std::int64_t bits, std::int64_t count, float* weights) {
  INGOT_DISPATCH(expand_any_codes)(pass, bits, count, weights);
}

}  // namespace ingot
#endif
