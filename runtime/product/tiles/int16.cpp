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
  static constexpr bool kHasIntegerSums = true;
  static constexpr bool kInlinesFinish = false;
  static constexpr int height(int /*vectors*/) { return 6; }

  static HWY_INLINE Floats multiply_add(Floats data, Floats weights, Floats sum) {
    return multiply_add_pairs<HasVnni>(data, weights, sum);
  }
};

gemm::Tile make_int16_tile(bool has_vnni) {
  constexpr bool kMayHaveVnni = HWY_TARGET <= HWY_AVX2;
  return has_vnni ? tile_of<Int16Words<kMayHaveVnni>>() : tile_of<Int16Words<false>>();
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(make_int16_tile);

const gemm::Tile& gemm::int16_tile() {
  static const Tile tile = INGOT_DISPATCH(make_int16_tile)(machine().has_vnni());
  return tile;
}

}  // namespace ingot
#endif
