// The vectors of the integer kernels. Include it after hwy/foreach_target.h: it is compiled once
// for each instruction set, hence the unusual guard.
#if defined(INGOT_INTEGER_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_INTEGER_LANES_INL_H
#undef INGOT_INTEGER_LANES_INL_H
#else
#define INGOT_INTEGER_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

namespace ingot::integer::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using SumTag = hn::FixedTag<std::int32_t, HWY_LANES(std::int32_t)>;
using WordTag = hn::Repartition<std::int16_t, SumTag>;
using Sums = hn::Vec<SumTag>;
using Words = hn::Vec<WordTag>;

inline constexpr SumTag kSums;
inline constexpr WordTag kWords;
inline constexpr hn::Repartition<std::uint8_t, SumTag> kUnsignedBytes;
inline constexpr hn::Repartition<std::int8_t, SumTag> kSignedBytes;

inline constexpr std::int64_t kLanes = hn::MaxLanes(kSums);
inline constexpr std::int64_t kWordLanes = 2 * kLanes;
inline constexpr std::int64_t kPanelWidth = 2 * kLanes;

}  // namespace ingot::integer::HWY_NAMESPACE

#endif
