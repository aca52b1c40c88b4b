// Floats, one or two steps at a time.
#include <hwy/foreach_target.h>

#include "runtime/product/tile.h"
// This must follow foreach_target.h.
#include "runtime/product/tile_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

struct F32Words : Arithmetic<F32Words> {
  static HWY_INLINE Floats multiply_add(Floats data, Floats weights, Floats sum) {
#if HWY_TARGET <= HWY_AVX2
    // Written out, so that each sum stays in its register.
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(data.raw), "v"(weights.raw));
    return sum;
#else
    return hn::MulAdd(data, weights, sum);
#endif
  }
};

/// Neighbouring lanes hold the two halves of one column's sum.
struct PairedF32Words : Arithmetic<PairedF32Words> {
  using Lane = double;
  [[maybe_unused]] static constexpr int kVectors = gemm::kMostPairedVectors;
  static constexpr int sum_vectors(int loaded) { return (loaded + 1) / 2; }

  static HWY_INLINE Floats multiply_add(Floats data, Floats weights, Floats sum) {
    return F32Words::multiply_add(data, weights, sum);
  }

  template <int Loaded, int Rows, int Vectors>
  static HWY_INLINE void compute(const Pass& pass, TileReader<Rows>& reader,
                                 Strided<const float> start, Floats (&sums)[Rows][Vectors]) {
    Floats halves[Rows][Loaded];
    Arithmetic::compute<Loaded>(pass, reader, {}, halves);
    start_tile(start, sums);
    for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
      const Floats low = halves[r][2 * v];
      const Floats high = halves[r][std::min((2 * v) + 1, Loaded - 1)];
      sums[r][v] = hn::Add(sums[r][v], hn::Add(hn::ConcatEven(kFloatLanes, high, low),
                                               hn::ConcatOdd(kFloatLanes, high, low)));
    });
  }
};

/// Takes `Count` panels of `Vectors` at a time while there are so many, and then fewer.
template <int Count, int Vectors>
HWY_INLINE void multiply_row_by(const gemm::SingleRow& row, std::int64_t& index) {
  constexpr std::int64_t kWidth = Vectors * kLanes;
  const gemm::Panels& panels = *row.weights;
  // No panel is wider than the one before it.
  for (; index + Count <= row.panels.end && panels[index + Count - 1].vectors == Vectors;
       index += Count) {
    const Strided<const float> weights{panels.data(index), panels.depth() * kWidth};
    Floats sums[Count][Vectors];
    start_tile({row.start + panels[index].column, kWidth}, sums);
    for (std::int64_t k = 0; k < row.depth; ++k) {
      for_tile<Count, Vectors>([&](int p, int v) HWY_ATTR {
        const Floats weight = hn::Load(kFloatLanes, weights[p] + (k * kWidth) + (v * kLanes));
        sums[p][v] = hn::MulAdd(splat(row.data[k]), weight, sums[p][v]);
      });
    }
    store_tile(sums, {row.sums + panels[index].column, kWidth});
  }
  if constexpr (Count > 1) multiply_row_by<Count / 2, Vectors>(row, index);
}

template <int Vectors = kTileVectors>
HWY_INLINE void multiply_row_from(const gemm::SingleRow& row, std::int64_t index) {
  constexpr int kSumsInFlight = 8;
  if ((*row.weights)[index].vectors == Vectors) {
    multiply_row_by<kSumsInFlight / std::max(Vectors, 2), Vectors>(row, index);
  }
  if constexpr (Vectors > 1) {
    if (index < row.panels.end) multiply_row_from<Vectors - 1>(row, index);
  }
}

HWY_FLATTEN void multiply_single_row(const gemm::SingleRow& row) {
  multiply_row_from(row, row.panels.begin);
}

gemm::Tile make_f32_tile(bool is_paired) {
  if constexpr (kIsAvx512) {
    if (is_paired) return tile_of<std::conditional_t<kIsAvx512, PairedF32Words, F32Words>>();
  }
  return {run_pass<F32Words>, kTileVectors, 1, multiply_single_row};
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(make_f32_tile);

const gemm::Tile& gemm::f32_tile() {
  static const Tile tile = INGOT_DISPATCH(make_f32_tile)(false);
  return tile;
}

const gemm::Tile& gemm::paired_f32_tile() {
  static const Tile tile = INGOT_DISPATCH(make_f32_tile)(true);
  return tile;
}

}  // namespace ingot
#endif
