// Bytes without VNNI. Several steps are added in 16 bits, and widened once.
#include <hwy/foreach_target.h>

#include "runtime/product/tile.h"
// This must follow foreach_target.h.
#include "runtime/product/tile_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using Halves = hn::Repartition<std::int16_t, Lanes>;

/// Has the value computed here, in a register. Otherwise compilers reorder the additions of an
/// unrolled loop until its products no longer fit the registers.
template <class Vector>
HWY_INLINE Floats pinned(Vector vector) {
  asm volatile("" : : "v"(vector.raw));
  return hn::BitCast(kFloatLanes, vector);
}

/// It takes 1 + 1 / Pairs multiplications for each step.
template <int Pairs>
struct PartialSums : Arithmetic<PartialSums<Pairs>> {
  static constexpr int kVectors = 2;
  static constexpr int kTurnSteps = Pairs;
  static constexpr Ending kEnding = Ending::Never;

  /// Three rows of sums and of partial sums, the weights, the data and a product fill 16 registers.
  static constexpr int height(int /*vectors*/) { return kIsAvx512 ? 6 : 3; }

  template <int Rows, int Vectors>
  static HWY_INLINE void add_turn(TileReader<Rows>& reader, std::int64_t offset,
                                  Floats (&sums)[Rows][Vectors]) {
    Floats partial[Rows][Vectors];
    start_tile({}, partial);
    for_tile<Pairs, 1>([&](int step, int) HWY_ATTR {
      reader.step(offset + (step * kWordBytes), partial,
                  [step](Floats data, Floats weights, Floats sum) HWY_ATTR {
                    const auto pair = hn::SatWidenMulPairwiseAdd(
                        Halves(), hn::BitCast(hn::Repartition<std::uint8_t, Lanes>(), data),
                        hn::BitCast(hn::Repartition<std::int8_t, Lanes>(), weights));
                    return pinned(step == 0 ? pair : hn::Add(hn::BitCast(Halves(), sum), pair));
                  });
    });
    // The ones are loaded anew each time, since no register is free to hold them.
    static constexpr std::int32_t kTwoOnes = 0x00010001;
    const auto* address = reinterpret_cast<const std::byte*>(&kTwoOnes);
    asm volatile("" : "+r"(address));
    const auto ones = hn::BitCast(Halves(), spread(address));
    for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
      sums[r][v] = pinned(hn::Add(
          hn::BitCast(kIntegerLanes, sums[r][v]),
          hn::WidenMulPairwiseAdd(kIntegerLanes, hn::BitCast(Halves(), partial[r][v]), ones)));
    });
  }

  template <int Rows, int Vectors>
  static HWY_INLINE void add_step(TileReader<Rows>& reader, std::int64_t offset,
                                  Floats (&sums)[Rows][Vectors]) {
    PartialSums<1>::add_turn(reader, offset, sums);
  }
};

/// By the power of two of the pairs in a run.
std::array<gemm::Tile, 4> make_partial_sums_tiles() {
#if HWY_TARGET <= HWY_AVX2
  return {tile_of<PartialSums<1>>(), tile_of<PartialSums<2>>(), tile_of<PartialSums<4>>(),
          tile_of<PartialSums<8>>()};
#else
  // Weights that allow long runs allow short ones too.
  constexpr gemm::Tile kShortest = tile_of<PartialSums<1>>();
  return {kShortest, kShortest, kShortest, kShortest};
#endif
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(make_partial_sums_tiles);

const gemm::Tile& gemm::partial_sums_tile(int pairs_in_run) {
  static const std::array tiles = INGOT_DISPATCH(make_partial_sums_tiles)();
  return tiles.at(std::countr_zero(static_cast<unsigned>(pairs_in_run)));
}

}  // namespace ingot
#endif
