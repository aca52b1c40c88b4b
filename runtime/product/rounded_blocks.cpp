#include "runtime/product/rounded_blocks.h"

#include <hwy/foreach_target.h>

#include <cmath>

// This must follow foreach_target.h.
#include "runtime/product/code_words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

#if HWY_TARGET <= HWY_AVX2

using gemm::RoundedBlock;
constexpr int kRoundedSteps = BlockRounding::kBlock;

template <int Bits>
HWY_INLINE void round_data_block(const float* values, RoundedBlock& block) {
  // The bits of magnitudes are in their order, and those of NaN come last.
  Integers peaks = all_words(0);
  for (int at = 0; at < kRoundedSteps; at += kLanes)
    peaks =
        hn::Max(peaks, hn::BitCast(kIntegerLanes, hn::Abs(hn::LoadU(kFloatLanes, values + at))));
  const auto peak = std::bit_cast<float>(hn::ReduceMax(kIntegerLanes, peaks));
  block.scale = std::isfinite(peak) ? peak / BlockRounding::kLargestCode : NAN;
  const float factor = peak < BlockRounding::kLeastPeak ? 0 : BlockRounding::kLargestCode / peak;
  Integers totals = all_words(0);
  for (int at = 0; at < kRoundedSteps; at += kLanes) {
    const Floats scaled = hn::Mul(load_in_code_order<Bits>(values + at), splat(factor));
    const Integers codes = hn::NearestIntInRange(kIntegerLanes, scaled);
    hn::StoreU(hn::DemoteTo(kSignedByteLanes, codes), kSignedByteLanes, &block.codes[at]);
    totals = hn::Add(totals, codes);
  }
  block.correction = hn::ReduceSum(kIntegerLanes, hn::ShiftLeft<Bits - 1>(hn::Neg(totals)));
}

/// In place of the bits of weights that `unpack_panel` has made unsigned bytes.
constexpr int kUnpacked = 0;

template <int Bits>
void unpack_panel(const float* words, std::int64_t steps, std::int64_t width, float* bytes) {
  for (; steps > 0; --steps, words += width) {
    prefetch_weights_after(words, width);
    for (int odd = 0; odd < 8 / Bits; ++odd) {
      for (std::int64_t at = 0; at < width; at += kLanes, bytes += kLanes)
        hn::Store(unsigned_codes<Bits>(words + at, odd), kFloatLanes, bytes);
    }
  }
}

/// A pass has one run, of the whole row. Without VNNI a block's sums are added in 16 bits, which
/// only those of four-bit weights fit.
template <int Bits, bool HasVnni>
struct RoundedWords : Arithmetic<RoundedWords<Bits, HasVnni>> {
  static constexpr Ending kEnding = Ending::InMemory;
  static constexpr int height(int /*vectors*/) {
    if (Bits != kUnpacked) return 2;
    return kIsAvx512 ? 6 : 4;
  }

  template <int Rows, int Vectors>
  static HWY_INLINE void add_quads(const TileReader<Rows>& reader, std::int64_t offset, int odd,
                                   Floats (&sums)[Rows][Vectors]) {
    Floats codes[Vectors];
    for_tile<1, Vectors>([&](int, int v) HWY_ATTR {
      const float* const words = reader.weights + (v * kLanes);
      codes[v] =
          Bits == kUnpacked ? hn::Load(kFloatLanes, words) : unsigned_codes<Bits>(words, odd);
    });
    for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
      const Floats data = spread(reader.rows[r] + offset);
      if constexpr (HasVnni) {
        add_byte_products(codes[v], data, sums[r][v]);
      } else {
        Floats product;
        asm volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
                     : "+v"(sums[r][v].raw), "=&v"(product.raw)
                     : "v"(codes[v].raw), "v"(data.raw));
      }
    });
  }

  /// Gives the exact sums of the block at `offset`, and moves the reader's weights past it.
  template <int Rows, int Vectors>
  static HWY_INLINE void sum_block(TileReader<Rows>& reader, std::int64_t offset,
                                   Floats (&sums)[Rows][Vectors]) {
    const auto correction = [&](int r) HWY_ATTR {
      return spread(reader.rows[r] + offset + kRoundedSteps);
    };
    for_tile<Rows, Vectors>([&](int r, int v)
                                HWY_ATTR { sums[r][v] = HasVnni ? correction(r) : splat(0); });
    // As a loop, GCC would keep the sums in memory.
    HWY_UNROLL(8)
    for (int step = 0; step < kRoundedSteps; step += Bits == 4 ? 8 : 4) {
      if constexpr (Bits != kUnpacked) prefetch_weights_after(reader.weights, Vectors * kLanes);
      add_quads(reader, offset + step, 0, sums);
      if constexpr (Bits == 4) add_quads(reader, offset + step + 4, 1, sums);
      reader.weights += Vectors * kLanes;
    }
    if constexpr (HasVnni) return;
    const hn::Repartition<std::int16_t, Lanes> halves;
    for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
      const Integers wide = hn::WidenMulPairwiseAdd(kIntegerLanes, hn::BitCast(halves, sums[r][v]),
                                                    hn::Set(halves, 1));
      sums[r][v] =
          hn::BitCast(kFloatLanes, hn::Add(hn::BitCast(kIntegerLanes, correction(r)), wide));
    });
  }

  /// No register is free for the floats, so they wait in memory.
  template <int Loaded, int Rows, int Vectors>
  static HWY_INLINE void compute(const Pass& pass, TileReader<Rows>& reader,
                                 Strided<const float> start, Floats (&totals)[Rows][Vectors]) {
    constexpr std::int64_t kWidth = Vectors * kLanes;
    HWY_ALIGN float waiting[Rows * kWidth];
    start_tile(start, totals);
    store_tile(totals, {waiting, kWidth});
    const gemm::CodeScales codes = pass.codes;
    const std::int64_t end = pass.rows.runs.front().words * kWordBytes;
    for (std::int64_t offset = 0, block = 0, steps = 0; offset < end;
         offset += sizeof(RoundedBlock)) {
      asm volatile("" : "+m"(waiting));
      Floats sums[Rows][Vectors];
      sum_block(reader, offset, sums);
      const BlockScales stored(codes, block, kWidth);
      if constexpr (Bits != kUnpacked) stored.prefetch_later_ones();
      Floats scales[Vectors];
      for_tile<1, Vectors>([&](int, int v) HWY_ATTR { scales[v] = stored[v * kLanes]; });
      const auto add = [&](int r, int v, Floats sum) HWY_ATTR {
        float* const total = waiting + (r * kWidth) + (v * kLanes);
        const Floats step = spread(reader.rows[r] + offset + offsetof(RoundedBlock, scale));
        hn::Store(hn::MulAdd(hn::Mul(sum, step), scales[v], hn::Load(kFloatLanes, total)),
                  kFloatLanes, total);
      };
      for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
        add(r, v, hn::ConvertTo(kFloatLanes, hn::BitCast(kIntegerLanes, sums[r][v])));
      });
      for (int r = 0; HWY_UNLIKELY(codes.zero_points != nullptr) && r < Rows; ++r) {
        const auto& own = *reinterpret_cast<const RoundedBlock*>(reader.rows[r] + offset);
        const Floats lost = splat(static_cast<float>(own.correction >> (codes.bits - 1)));
        for_tile<1, Vectors>([&](int, int v) HWY_ATTR {
          add(r, v,
              hn::Mul(lost,
                      hn::Load(kFloatLanes, &codes.zero_points[(block * kWidth) + (v * kLanes)])));
        });
      }
      steps += kRoundedSteps;
      if (steps < codes.block_length) continue;
      steps = 0;
      ++block;
    }
    asm volatile("" : "+m"(waiting));
    start_tile({waiting, kWidth}, totals);
  }
};

template <int Bits, bool HasVnni>
void multiply_rounded_as(const gemm::Product& product, IndexRange panels,
                         std::span<std::byte> scratch) {
  const gemm::Weights& weights = *product.weights;
  const gemm::Run floats = product.rows.runs.front();
  const std::int64_t blocks = floats.words / kRoundedSteps;
  const auto row_bytes = static_cast<std::int64_t>(blocks * sizeof(RoundedBlock));
  const gemm::Run run{0, row_bytes / kWordBytes};
  auto* const unpacked = reinterpret_cast<float*>(scratch.data());
  scratch = scratch.subspan(gemm::unpacked_panel_bytes(floats.words));
  const std::int64_t fitting = std::ssize(scratch) / row_bytes;
  const std::int64_t height = even_piece(product.row_count, fitting, 1);
  Pass pass{.rows = {scratch.data(), row_bytes, {&run, 1}}, .finish = product.finish};
  for (std::int64_t top = 0; top < product.row_count; top += height) {
    pass.row_count = std::min(height, product.row_count - top);
    auto* block = reinterpret_cast<RoundedBlock*>(scratch.data());
    for (std::int64_t row = top; row < top + pass.row_count; ++row) {
      const auto* values = reinterpret_cast<const float*>(
          product.rows.data + (row * product.rows.stride) + floats.offset);
      for (std::int64_t i = 0; i < blocks; ++i)
        round_data_block<Bits>(values + (i * kRoundedSteps), *block++);
    }
    for (std::int64_t index = panels.begin; index < panels.end; ++index) {
      pass.panel = weights.panels[index];
      pass.weights = weights.panels.data(index);
      pass.codes = weights.codes.value().of_panel(index);
      pass.start = {product.start != nullptr ? product.start + pass.panel.column : nullptr};
      pass.place = product.finish->moved(product.place, top, pass.panel.column);
      // Few rows multiply the codes as they stream in.
      if (pass.row_count <= gemm::kMostCodeRows) {
        run_pass<RoundedWords<Bits, HasVnni>>(pass);
        continue;
      }
      unpack_panel<Bits>(pass.weights, weights.panels.depth(), pass.panel.width, unpacked);
      pass.weights = unpacked;
      run_pass<RoundedWords<kUnpacked, HasVnni>>(pass);
    }
  }
}

bool can_round_blocks() { return true; }

void multiply_rounded(const gemm::Product& product, IndexRange panels,
                      std::span<std::byte> scratch) {
  if (product.weights->codes.value().bits == 8)
    return multiply_rounded_as<8, true>(product, panels, scratch);
  (machine().has_vnni() ? multiply_rounded_as<4, true>
                        : multiply_rounded_as<4, false>)(product, panels, scratch);
}

#else

bool can_round_blocks() { return false; }

void multiply_rounded(const gemm::Product& /*product*/, IndexRange /*panels*/,
                      std::span<std::byte> /*scratch*/) {
  internal_fault("rounded blocks need AVX2");
}

#endif

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(can_round_blocks);
HWY_EXPORT(multiply_rounded);

bool gemm::has_rounded_blocks(std::int64_t bits) {
  return INGOT_DISPATCH(can_round_blocks)() && (bits == 4 || machine().has_vnni());
}

void gemm::multiply_rounded_blocks(const Product& product, IndexRange panels,
                                   std::span<std::byte> scratch) {
  INGOT_DISPATCH(multiply_rounded)(product, panels, scratch);
}

}  // namespace ingot
#endif
