#include "runtime/kernels/image/resize_rows.h"

#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, RowFilter::kPadding> kRowLanes;
constexpr hn::RebindToSigned<decltype(kRowLanes)> kIndexLanes;

std::int64_t resize_lanes() { return hn::Lanes(kRowLanes); }

/// `Width` is the number of rows, or 0 if that is known only at run time.
template <int Width>
HWY_INLINE void blend_fixed(const float* input, std::int64_t length,
                            const std::int64_t* HWY_RESTRICT rows, std::int64_t width,
                            const float* HWY_RESTRICT weights, float* HWY_RESTRICT out) {
  const auto sum = [&](const auto& load) HWY_ATTR {
    auto total = hn::Zero(kRowLanes);
    for (std::int64_t k = 0; k < (Width > 0 ? Width : width); ++k) {
      total = hn::MulAdd(load(input + (rows[k] * length)), hn::Set(kRowLanes, weights[k]), total);
    }
    return total;
  };
  const std::int64_t lanes = resize_lanes();
  if (length < lanes) {
    hn::StoreN(sum([&](const float* row) HWY_ATTR { return hn::LoadN(kRowLanes, row, length); }),
               kRowLanes, out, length);
    return;
  }
  for (std::int64_t next = 0; next < length; next += lanes) {
    // The last vector overlaps the one before it.
    const std::int64_t at = std::min(next, length - lanes);
    hn::StoreU(sum([&](const float* row) HWY_ATTR { return hn::LoadU(kRowLanes, row + at); }),
               kRowLanes, out + at);
  }
}

/// Makes `count` consecutive rows of the output, each from its own `width` rows of the input.
void blend(const float* input, std::int64_t length, const std::int64_t* rows, std::int64_t width,
           const float* weights, std::int64_t count, float* out) {
  for (std::int64_t i = 0; i < count; ++i, rows += width, weights += width, out += length) {
    if (width == 2) {
      blend_fixed<2>(input, length, rows, width, weights, out);
    } else if (width == 4) {
      blend_fixed<4>(input, length, rows, width, weights, out);
    } else {
      blend_fixed<0>(input, length, rows, width, weights, out);
    }
  }
}

template <class Fetch>
HWY_INLINE void filter_with(const RowFilter& filter, const Fetch& fetch, float* HWY_RESTRICT out) {
  const std::int64_t lanes = resize_lanes();
  const std::int64_t length = filter.output_size * filter.inner;
  const std::int64_t stride = filter.stride;
  const std::int64_t end = filter.width * stride;
  const float* weights = filter.weights.data();
  for (std::int64_t at = 0; at < length; at += lanes) {
    auto total = hn::Zero(kRowLanes);
    for (std::int64_t tap = at; tap < end; tap += stride) {
      total = hn::MulAdd(fetch(tap), hn::LoadU(kRowLanes, weights + tap), total);
    }
    if (at + lanes <= length) {
      hn::StoreU(total, kRowLanes, out + at);
    } else {
      hn::StoreN(total, kRowLanes, out + at, length - at);
    }
  }
}

void filter_elements(const RowFilter& filter, const float* in, float* out) {
  const std::int32_t* elements = filter.elements.data();
  const std::int32_t* windows = filter.windows.data();
  const auto gather = [=](std::size_t tap) HWY_ATTR {
    return hn::GatherIndex(kRowLanes, in, hn::LoadU(kIndexLanes, elements + tap));
  };
  const auto shuffle = [=](std::size_t tap) HWY_ATTR {
    const std::int32_t first = windows[tap / hn::Lanes(kRowLanes)];
    const auto places =
        hn::Sub(hn::LoadU(kIndexLanes, elements + tap), hn::Set(kIndexLanes, first));
    return hn::TableLookupLanes(hn::LoadU(kRowLanes, in + first),
                                hn::IndicesFromVec(kRowLanes, places));
  };
  if (filter.windows.empty()) {
    filter_with(filter, gather, out);
  } else {
    filter_with(filter, shuffle, out);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {
namespace {

HWY_EXPORT(resize_lanes);
HWY_EXPORT(blend);
HWY_EXPORT(filter_elements);

std::vector<std::int32_t> close_windows(std::span<const std::int32_t> elements,
                                        std::int64_t lanes) {
  std::vector<std::int32_t> windows;
  for (std::size_t at = 0; at < elements.size(); at += lanes) {
    const auto [first, last] = std::ranges::minmax(elements.subspan(at, lanes));
    if (last - first >= lanes) return {};
    windows.push_back(first);
  }
  return windows;
}

}  // namespace

void blend_rows(const float* input, std::int64_t length, std::span<const std::int64_t> rows,
                const float* weights, float* out) {
  INGOT_DISPATCH(blend)(input, length, rows.data(), std::ssize(rows), weights, 1, out);
}

RowFilter::RowFilter(const AxisTaps& taps, std::int64_t inner_size)
    : width(taps.width), output_size(taps.output_size), inner(inner_size) {
  const std::int64_t lanes = INGOT_DISPATCH(resize_lanes)();
  if (inner >= lanes) {
    runs = taps.indices;
    weights.assign(taps.weights.begin(), taps.weights.end());
    return;
  }
  const std::int64_t length = output_size * inner;
  stride = ceil_divide(length, lanes) * lanes;
  for (std::int64_t k = 0; k < width; ++k) {
    for (std::int64_t padded = 0; padded < stride; ++padded) {
      const std::int64_t at = std::min(padded, length - 1);
      const std::int64_t tap = (at / inner * width) + k;
      elements.push_back(static_cast<std::int32_t>((taps.indices[tap] * inner) + (at % inner)));
      weights.push_back(static_cast<float>(taps.weights[tap]));
    }
  }
  windows = close_windows(elements, lanes);
}

void RowFilter::apply(const float* in, float* out) const {
  if (runs.empty()) {
    INGOT_DISPATCH(filter_elements)(*this, in, out);
  } else {
    INGOT_DISPATCH(blend)(in, inner, runs.data(), width, weights.data(), output_size, out);
  }
}

}  // namespace ingot
#endif
