#include "runtime/kernels/quantization/scaling_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/quantization/scaling_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using RealTag = hn::ScalableTag<float>;
using Reals = hn::Vec<RealTag>;

constexpr RealTag kReals;
constexpr hn::RebindToSigned<RealTag> kIntegers;
constexpr hn::RebindToUnsigned<RealTag> kWords;
constexpr hn::Rebind<std::uint8_t, RealTag> kOctets;
constexpr std::int64_t kLanes = hn::MaxLanes(kReals);

/// Stands for the number of elements in all vectors but the last, so that they need no masks.
struct Whole {};

template <class Tag>
HWY_INLINE auto load(Tag tag, const hn::TFromD<Tag>* from, Whole /*size*/) {
  return hn::LoadU(tag, from);
}
template <class Tag>
HWY_INLINE auto load(Tag tag, const hn::TFromD<Tag>* from, std::int64_t size) {
  return hn::LoadN(tag, from, size);
}
template <class Tag>
HWY_INLINE void store(hn::Vec<Tag> vector, Tag tag, hn::TFromD<Tag>* to, Whole /*size*/) {
  hn::StoreU(vector, tag, to);
}
template <class Tag>
HWY_INLINE void store(hn::Vec<Tag> vector, Tag tag, hn::TFromD<Tag>* to, std::int64_t size) {
  hn::StoreN(vector, tag, to, size);
}

/// Calls `step(offset, size)` for each vector.
template <class Step>
HWY_INLINE void for_each_vector(std::int64_t count, const Step& step) {
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) step(i, Whole{});
  if (i < count) step(i, count - i);
}

HWY_INLINE Reals load_codes(Codes codes, auto size) {
  const auto bytes = load(kOctets, reinterpret_cast<const std::uint8_t*>(codes.bytes), size);
  const auto sign = hn::Set(kIntegers, codes.is_signed ? 0x80 : 0);
  return hn::ConvertTo(kReals, hn::Sub(hn::Xor(hn::PromoteTo(kIntegers, bytes), sign), sign));
}

/// Clamps before it rounds, so that no conversion overflows.
HWY_INLINE void store_codes(Reals steps, Reals zero_point, CodeRange range, std::byte* codes,
                            auto size) {
  const Reals lowest = hn::Sub(hn::Set(kReals, range.lowest), zero_point);
  const Reals highest = hn::Sub(hn::Set(kReals, range.highest), zero_point);
  const auto rounded = hn::NearestInt(hn::Min(hn::Max(steps, lowest), highest));
  const auto moved = hn::Add(rounded, hn::ConvertInRangeTo(kIntegers, zero_point));
  store(hn::TruncateTo(kOctets, hn::BitCast(kWords, moved)), kOctets,
        reinterpret_cast<std::uint8_t*>(codes), size);
}

/// Calls `step(offset, size, scale, zero_point)` for each vector.
template <class Step>
HWY_INLINE void for_each_scaled_vector(std::int64_t count, RunScaling scaling, const Step& step) {
  if (scaling.per_element) {
    for_each_vector(count, [&](std::int64_t i, auto size) HWY_ATTR {
      step(i, size, load(kReals, scaling.scales + i, size),
           load_codes(scaling.zero_points + i, size));
    });
    return;
  }
  const Reals scale = hn::Set(kReals, *scaling.scales);
  const Reals zero_point = hn::Set(kReals, scaling.zero_points[0]);
  for_each_vector(count,
                  [&](std::int64_t i, auto size) HWY_ATTR { step(i, size, scale, zero_point); });
}

HWY_FLATTEN void quantize_run(const float* reals, std::int64_t count, RunScaling scaling,
                              CodeRange range, std::byte* codes) {
  for_each_scaled_vector(count, scaling,
                         [&](std::int64_t i, auto size, Reals scale, Reals zero_point) HWY_ATTR {
                           store_codes(hn::Div(load(kReals, reals + i, size), scale), zero_point,
                                       range, codes + i, size);
                         });
}

HWY_FLATTEN void dequantize_run(Codes codes, std::int64_t count, RunScaling scaling, float* reals) {
  for_each_scaled_vector(count, scaling,
                         [&](std::int64_t i, auto size, Reals scale, Reals zero_point) HWY_ATTR {
                           store(hn::Mul(hn::Sub(load_codes(codes + i, size), zero_point), scale),
                                 kReals, reals + i, size);
                         });
}

HWY_FLATTEN RealRange range_with_zero(const float* reals, std::int64_t count) {
  Reals least = hn::Zero(kReals);
  Reals greatest = least;
  for_each_vector(count, [&](std::int64_t i, auto size) HWY_ATTR {
    const Reals values = load(kReals, reals + i, size);
    least = hn::Min(least, values);
    greatest = hn::Max(greatest, values);
  });
  return {hn::ReduceMin(kReals, least), hn::ReduceMax(kReals, greatest)};
}

HWY_FLATTEN void scale_sums(const std::int32_t* sums, std::int64_t count, const float* scales,
                            const float* biases, float* reals) {
  for_each_vector(count, [&](std::int64_t i, auto size) HWY_ATTR {
    const Reals values = hn::ConvertTo(kReals, load(kIntegers, sums + i, size));
    store(hn::MulAdd(values, load(kReals, scales + i, size), load(kReals, biases + i, size)),
          kReals, reals + i, size);
  });
}

HWY_FLATTEN void requantize_sums(const std::int32_t* sums, std::int64_t count,
                                 const std::int32_t* biases, const float* factors, int zero_point,
                                 CodeRange range, std::byte* codes) {
  const Reals offset = hn::Set(kReals, zero_point);
  for_each_vector(count, [&](std::int64_t i, auto size) HWY_ATTR {
    const auto total = hn::Add(load(kIntegers, sums + i, size), load(kIntegers, biases + i, size));
    const Reals steps = hn::Mul(hn::ConvertTo(kReals, total), load(kReals, factors + i, size));
    store_codes(steps, offset, range, codes + i, size);
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ingot {

HWY_EXPORT(quantize_run);
HWY_EXPORT(dequantize_run);
HWY_EXPORT(range_with_zero);
HWY_EXPORT(scale_sums);
HWY_EXPORT(requantize_sums);

void quantize_run(const float* reals, std::int64_t count, RunScaling scaling, CodeRange range,
                  std::byte* codes) {
  HWY_DYNAMIC_DISPATCH(quantize_run)(reals, count, scaling, range, codes);
}

void dequantize_run(Codes codes, std::int64_t count, RunScaling scaling, float* reals) {
  HWY_DYNAMIC_DISPATCH(dequantize_run)(codes, count, scaling, reals);
}

RealRange range_with_zero(const float* reals, std::int64_t count) {
  return HWY_DYNAMIC_DISPATCH(range_with_zero)(reals, count);
}

void scale_sums(const std::int32_t* sums, std::int64_t count, const float* scales,
                const float* biases, float* reals) {
  HWY_DYNAMIC_DISPATCH(scale_sums)(sums, count, scales, biases, reals);
}

void requantize_sums(const std::int32_t* sums, std::int64_t count, const std::int32_t* biases,
                     const float* factors, int zero_point, CodeRange range, std::byte* codes) {
  HWY_DYNAMIC_DISPATCH(requantize_sums)(sums, count, biases, factors, zero_point, range, codes);
}

}  // namespace ingot
#endif
