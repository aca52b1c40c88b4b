#include "runtime/kernels/quantization/scaling_loops.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToUnsigned<Lanes> kWordLanes;

HWY_INLINE Floats load_codes(Codes codes, std::size_t size) {
  const auto bytes = load(kByteLanes, reinterpret_cast<const std::uint8_t*>(codes.bytes), size);
  const auto sign = hn::Set(kIntegerLanes, codes.is_signed ? 0x80 : 0);
  return hn::ConvertTo(kFloatLanes,
                       hn::Sub(hn::Xor(hn::PromoteTo(kIntegerLanes, bytes), sign), sign));
}

/// Clamps before it rounds, so that no conversion overflows.
HWY_INLINE void store_codes(Floats steps, Floats zero_point, CodeRange range, std::byte* codes,
                            std::size_t size) {
  const Floats lowest = hn::Sub(splat(range.lowest), zero_point);
  const Floats highest = hn::Sub(splat(range.highest), zero_point);
  const auto rounded = hn::NearestInt(hn::Min(hn::Max(steps, lowest), highest));
  const auto moved = hn::Add(rounded, hn::ConvertInRangeTo(kIntegerLanes, zero_point));
  store(hn::TruncateTo(kByteLanes, hn::BitCast(kWordLanes, moved)), kByteLanes,
        reinterpret_cast<std::uint8_t*>(codes), size);
}

/// Quantizers give a channel with tiny weights a bias at the very end of i32's range. The halves
/// add up exactly, so the result is rounded only once.
HWY_INLINE Floats add_without_wrapping(auto a, auto b) {
  const auto mask = hn::Set(kIntegerLanes, 0xffff);
  const auto high = hn::Add(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b));
  const auto low = hn::Add(hn::And(a, mask), hn::And(b, mask));
  return hn::MulAdd(hn::ConvertTo(kFloatLanes, high), splat(0x1p16F),
                    hn::ConvertTo(kFloatLanes, low));
}

/// Calls `step(offset, size, scale, zero_point)` for each vector.
template <class Step>
HWY_INLINE void for_each_scaled_vector(std::int64_t count, RunScaling scaling, const Step& step) {
  if (scaling.per_element) {
    for_each_vector(count, [&](std::int64_t i, std::size_t size) HWY_ATTR {
      step(i, size, load(kFloatLanes, scaling.scales + i, size),
           load_codes(scaling.zero_points + i, size));
    });
    return;
  }
  const Floats scale = splat(*scaling.scales);
  const Floats zero_point = splat(scaling.zero_points[0]);
  for_each_vector(
      count, [&](std::int64_t i, std::size_t size) HWY_ATTR { step(i, size, scale, zero_point); });
}

HWY_FLATTEN void quantize_run(const float* reals, std::int64_t count, RunScaling scaling,
                              CodeRange range, std::byte* codes) {
  NanWatch watch;
  for_each_scaled_vector(
      count, scaling,
      [&](std::int64_t i, std::size_t size, Floats scale, Floats zero_point) HWY_ATTR {
        const Floats steps = hn::Div(load(kFloatLanes, reals + i, size), scale);
        watch.see(steps, size);
        store_codes(steps, zero_point, range, codes + i, size);
      });
  watch.refuse_any();
}

HWY_FLATTEN void dequantize_run(Codes codes, std::int64_t count, RunScaling scaling, float* reals) {
  for_each_scaled_vector(
      count, scaling,
      [&](std::int64_t i, std::size_t size, Floats scale, Floats zero_point) HWY_ATTR {
        store(hn::Mul(hn::Sub(load_codes(codes + i, size), zero_point), scale), kFloatLanes,
              reals + i, size);
      });
}

HWY_FLATTEN RealRange range_with_zero(const float* reals, std::int64_t count) {
  Floats least = hn::Zero(kFloatLanes);
  Floats greatest = least;
  for_each_vector(count, [&](std::int64_t i, std::size_t size) HWY_ATTR {
    const Floats values = load(kFloatLanes, reals + i, size);
    least = hn::Min(least, values);
    greatest = hn::Max(greatest, values);
  });
  return {hn::ReduceMin(kFloatLanes, least), hn::ReduceMax(kFloatLanes, greatest)};
}

HWY_FLATTEN void requantize_sums(const std::int32_t* sums, std::int64_t count,
                                 const std::int32_t* biases, const float* factors, int zero_point,
                                 CodeRange range, std::byte* codes) {
  const Floats offset = splat(zero_point);
  NanWatch watch;
  for_each_vector(count, [&](std::int64_t i, std::size_t size) HWY_ATTR {
    const Floats total = add_without_wrapping(load(kIntegerLanes, sums + i, size),
                                              load(kIntegerLanes, biases + i, size));
    const Floats steps = hn::Mul(total, load(kFloatLanes, factors + i, size));
    watch.see(steps, size);
    store_codes(steps, offset, range, codes + i, size);
  });
  watch.refuse_any();
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(quantize_run);
HWY_EXPORT(dequantize_run);
HWY_EXPORT(range_with_zero);
HWY_EXPORT(requantize_sums);

void quantize_run(const float* reals, std::int64_t count, RunScaling scaling, CodeRange range,
                  std::byte* codes) {
  INGOT_DISPATCH(quantize_run)(reals, count, scaling, range, codes);
}

void dequantize_run(Codes codes, std::int64_t count, RunScaling scaling, float* reals) {
  INGOT_DISPATCH(dequantize_run)(codes, count, scaling, reals);
}

RealRange range_with_zero(const float* reals, std::int64_t count) {
  return INGOT_DISPATCH(range_with_zero)(reals, count);
}

void requantize_sums(const std::int32_t* sums, std::int64_t count, const std::int32_t* biases,
                     const float* factors, int zero_point, CodeRange range, std::byte* codes) {
  INGOT_DISPATCH(requantize_sums)(sums, count, biases, factors, zero_point, range, codes);
}

}  // namespace ingot
#endif
