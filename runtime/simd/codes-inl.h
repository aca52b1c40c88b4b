// From real values to u8 codes. Include it as lanes-inl.h is included.
#if defined(INGOT_VECTOR_CODES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_VECTOR_CODES_INL_H
#undef INGOT_VECTOR_CODES_INL_H
#else
#define INGOT_VECTOR_CODES_INL_H
#endif

#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {

/// Rounds, moves and saturates `steps(start, lanes)` for each vector of `count` codes. Raises
/// Invalid for NaN.
template <class Steps>
HWY_INLINE void write_codes(std::uint8_t* codes, std::size_t count, std::int64_t zero_point,
                            const Steps& steps) {
  constexpr hn::Repartition<std::int16_t, Lanes> kShorts;
  constexpr hn::Repartition<std::uint8_t, Lanes> kBytes;
  const std::size_t lanes = hn::Lanes(kFloatLanes);
  const auto whole = [](Floats x) HWY_ATTR { return hn::NearestInt(hn::Min(x, splat(UINT8_MAX))); };
  const auto zero = hn::Set(kShorts, static_cast<std::int16_t>(zero_point));
  NanWatch watch;
  const auto pair = [&](std::size_t at) HWY_ATTR {
    const Floats first = steps(at, lanes);
    const Floats second = steps(at + lanes, lanes);
    watch.see(first, second);
    return hn::SaturatedAdd(hn::OrderedDemote2To(kShorts, whole(first), whole(second)), zero);
  };
  std::size_t at = 0;
  for (; at + (4 * lanes) <= count; at += 4 * lanes) {
    hn::StoreU(hn::OrderedDemote2To(kBytes, pair(at), pair(at + (2 * lanes))), kBytes, codes + at);
  }
  for (; at < count; at += lanes) {
    const std::size_t n = HWY_MIN(lanes, count - at);
    const Floats last = steps(at, n);
    watch.see(last, n);
    const auto moved =
        hn::Add(whole(last), hn::Set(kIntegerLanes, static_cast<std::int32_t>(zero_point)));
    store(hn::DemoteTo(kByteLanes, moved), kByteLanes, codes + at, n);
  }
  watch.refuse_any();
}

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
