// Bytes with VNNI: four products in each lane of one instruction.
#include <hwy/foreach_target.h>

#include "runtime/product/tile.h"
// This must follow foreach_target.h.
#include "runtime/product/tile_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

struct VnniInt8Words : Arithmetic<VnniInt8Words> {
  [[maybe_unused]] static constexpr bool kHasIntegerSums = true;

  static HWY_INLINE Floats multiply_add(Floats data, Floats weights, Floats sum) {
    asm volatile(INGOT_VNNI_ENCODING "vpdpbusd %2, %1, %0"
                 : "+v"(sum.raw)
                 : "v"(data.raw), "v"(weights.raw));
    return sum;
  }
};

gemm::Tile make_vnni_int8_tile() {
#if HWY_TARGET <= HWY_AVX2
  return tile_of<VnniInt8Words>();
#else
  internal_fault("no CPU has VNNI without AVX2");
#endif
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(make_vnni_int8_tile);

const gemm::Tile& gemm::vnni_int8_tile() {
  static const Tile tile = INGOT_DISPATCH(make_vnni_int8_tile)();
  return tile;
}

}  // namespace ingot
#endif
