// Pairs of s16, with VNNI or with a multiplication and an addition.
#include <hwy/foreach_target.h>

#include "runtime/product/tile.h"
// This must follow foreach_target.h.
#include "runtime/product/tile_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

template <bool HasVnni>
HWY_INLINE Floats multiply_add_pairs(Floats data, Floats weights, Floats sum) {
#if HWY_TARGET <= HWY_AVX2
  if constexpr (HasVnni) {
    asm volatile(INGOT_VNNI_ENCODING "vpdpwssd %2, %1, %0"
                 : "+v"(sum.raw)
                 : "v"(data.raw), "v"(weights.raw));
  } else {
    // Written out, so that each product is added before the next takes a register.
    Floats product;
    asm volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                 : "+v"(sum.raw), "=&v"(product.raw)
                 : "v"(data.raw), "v"(weights.raw));
  }
  return sum;
#else
  const hn::Repartition<std::int16_t, Lanes> halves;
  return hn::BitCast(kFloatLanes,
                     hn::Add(hn::BitCast(kIntegerLanes, sum),
                             hn::WidenMulPairwiseAdd(kIntegerLanes, hn::BitCast(halves, data),
                                                     hn::BitCast(halves, weights))));
#endif
}

template <bool HasVnni>
struct Int16Words : Arithmetic<Int16Words<HasVnni>> {
  static constexpr int kVectors = 2;
  static constexpr Ending kEnding = Ending::Never;
  static constexpr int height(int /*vectors*/) { return 6; }

  static HWY_INLINE Floats multiply_add(Floats data, Floats weights, Floats sum) {
    return multiply_add_pairs<HasVnni>(data, weights, sum);
  }
};

template <bool HasVnni>
struct ScaledInt16Words : Arithmetic<ScaledInt16Words<HasVnni>> {
  static HWY_INLINE Floats multiply_add(Floats data, Floats weights, Floats sum) {
    return multiply_add_pairs<HasVnni>(data, weights, sum);
  }

  /// No register is free for the floats, so they wait in memory during each run.
  template <int Loaded, int Rows, int Vectors>
  static HWY_INLINE void compute(const Pass& pass, TileReader<Rows>& reader,
                                 Strided<const float> earlier, Floats (&sums)[Rows][Vectors]) {
    HWY_ALIGN float waiting[Rows * Vectors * kLanes];
    for (auto run = pass.rows.runs.begin();;) {
      start_tile({}, sums);
      ScaledInt16Words::add_run(reader, *run, sums);
      const std::int64_t scale_at = run->offset + (run->words * kWordBytes);
      const auto scale = [&](const auto& finish) HWY_ATTR {
        for_tile<Rows, Vectors>([&](int r, int v) HWY_ATTR {
          sums[r][v] = finish(hn::ConvertTo(kFloatLanes, hn::BitCast(kIntegerLanes, sums[r][v])),
                              spread(reader.rows[r] + scale_at), r, v);
        });
      };
      if (earlier.data == nullptr) {
        scale([](Floats sum, Floats step, int, int) HWY_ATTR { return hn::Mul(sum, step); });
      } else {
        scale([&](Floats sum, Floats step, int r, int v) HWY_ATTR {
          return hn::MulAdd(sum, step, hn::LoadU(kFloatLanes, earlier[r] + (v * kLanes)));
        });
      }
      if (++run == pass.rows.runs.end()) return;
      store_tile(sums, {waiting, Vectors * kLanes});
      earlier = {waiting, Vectors * kLanes};
    }
  }
};

/// Without VNNI a step takes two instructions. AVX-512 has two ports for them, and AVX2 three.
template <template <bool> class Words>
gemm::Tile int16_tile_of(bool has_vnni) {
  constexpr bool kMayHaveVnni = HWY_TARGET <= HWY_AVX2;
  if (has_vnni) return {run_pass<Words<kMayHaveVnni>>, Words<false>::kVectors, 0.5};
  return {run_pass<Words<false>>, Words<false>::kVectors, kIsAvx512 ? 1 : 2.0 / 3};
}

gemm::Tile make_int16_tile(bool has_vnni, bool is_scaled) {
  return is_scaled ? int16_tile_of<ScaledInt16Words>(has_vnni)
                   : int16_tile_of<Int16Words>(has_vnni);
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(make_int16_tile);

const gemm::Tile& gemm::int16_tile() {
  static const Tile tile = INGOT_DISPATCH(make_int16_tile)(machine().has_vnni(), false);
  return tile;
}

const gemm::Tile& gemm::scaled_int16_tile() {
  static const Tile tile = INGOT_DISPATCH(make_int16_tile)(machine().has_vnni(), true);
  return tile;
}

}  // namespace ingot
#endif
