// What the loops of depthwise convolution share. Include it as lanes-inl.h is included.
#if defined(INGOT_DEPTHWISE_LOOPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_DEPTHWISE_LOOPS_INL_H
#undef INGOT_DEPTHWISE_LOOPS_INL_H
#else
#define INGOT_DEPTHWISE_LOOPS_INL_H
#endif

#include "runtime/kernels/convolution/depthwise_loops.h"
#include "runtime/product/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {

/// Turns sums of codes into real values, for the channels from `at` on.
template <int Pixels>
HWY_INLINE void scale_sums(Floats (&sums)[Pixels][1], const convolution::DepthwiseRows& rows,
                           std::int64_t at) {
  for_tile<Pixels, 1>([&](int i, int) HWY_ATTR {
    sums[i][0] = hn::MulAdd(sums[i][0], hn::Load(kFloatLanes, rows.scales + at),
                            hn::Load(kFloatLanes, rows.shifts + at));
  });
}

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
