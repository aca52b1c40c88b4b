#include "runtime/kernels/recurrent/panel_product.h"

#include <hwy/foreach_target.h>

#include <algorithm>

#include "runtime/kernels/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats load_weights(const float* from) { return hn::LoadU(kFloatLanes, from); }
HWY_INLINE Floats load_weights(const std::int8_t* from) {
  const hn::Rebind<std::int8_t, Lanes> codes;
  return hn::ConvertTo(kFloatLanes, hn::PromoteTo(kIntegerLanes, hn::LoadU(codes, from)));
}

/// The unrolled loops keep all sums of the tile in registers.
template <int Rows, int Panels, class Weight>
HWY_INLINE void multiply_state_tile(const PanelProduct& product, const Weight* weights,
                                    std::int64_t row, std::int64_t panel) {
  const std::int64_t depth = product.depth;
  const float* input = product.input + (row * product.input_stride);
  weights += panel * depth * kLanes;
  constexpr bool kHasScales = std::is_same_v<Weight, std::int8_t>;
  const auto columns = [&](const float* row_of_all, int i) {
    return hn::LoadU(kFloatLanes, row_of_all + ((panel + (i % Panels)) * kLanes));
  };
  Floats sums[Rows * Panels];
#pragma GCC unroll 16
  for (int i = 0; i < Rows * Panels; ++i) {
    sums[i] = kHasScales ? hn::Zero(kFloatLanes) : columns(product.bias, i);
  }
  for (std::int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 16
    for (int i = 0; i < Rows * Panels; ++i) {
      sums[i] = hn::MulAdd(splat(input[(i / Panels * product.input_stride) + k]),
                           load_weights(weights + (((i % Panels * depth) + k) * kLanes)), sums[i]);
    }
  }
  float* result = product.result + (row * product.result_stride) + (panel * kLanes);
  const std::int64_t stride = product.result_stride;
#pragma GCC unroll 16
  for (int i = 0; i < Rows * Panels; ++i) {
    if (kHasScales)
      sums[i] = hn::MulAdd(sums[i], columns(product.scales, i), columns(product.bias, i));
    hn::StoreU(sums[i], kFloatLanes, result + (i / Panels * stride) + (i % Panels * kLanes));
  }
}

/// Covers the panels [panel, last) with the widest tiles that fit.
template <int Rows, int Panels, class Weight>
HWY_INLINE void multiply_rows(const PanelProduct& product, const Weight* weights, std::int64_t row,
                              std::int64_t panel, std::int64_t last) {
  for (; panel + Panels <= last; panel += Panels)
    multiply_state_tile<Rows, Panels>(product, weights, row, panel);
  if constexpr (Panels > 1)
    multiply_rows<Rows, (Panels + 1) / 2>(product, weights, row, panel, last);
}

template <class Weight>
void multiply_states_by(const PanelProduct& product, const Weight* weights, std::int64_t first,
                        std::int64_t last) {
  // Four rows of three panels fill AVX2's registers. A single row takes more panels, so that enough
  // sums are in flight. All rows visit one band of weights while it is in the cache.
  constexpr int kBand = 6;
  for (std::int64_t panel = first; panel < last; panel += kBand) {
    const std::int64_t end = std::min(panel + kBand, last);
    std::int64_t row = 0;
    for (; row + 4 <= product.rows; row += 4)
      multiply_rows<4, kBand / 2>(product, weights, row, panel, end);
    const std::int64_t rest = product.rows - row;
    if (rest == 3) multiply_rows<3, kBand / 2>(product, weights, row, panel, end);
    if (rest == 2) multiply_rows<2, kBand / 2>(product, weights, row, panel, end);
    if (rest == 1) multiply_rows<1, kBand>(product, weights, row, panel, end);
  }
}

void multiply_states(const PanelProduct& product, std::int64_t first, std::int64_t last) {
  if (product.codes != nullptr) {
    multiply_states_by(product, product.codes, first, last);
  } else {
    multiply_states_by(product, product.weights, first, last);
  }
}

std::int64_t lane_count() { return kLanes; }

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/kernels/dispatch.h"

namespace ingot {

HWY_EXPORT(multiply_states);
HWY_EXPORT(lane_count);

std::int64_t panel_lanes() { return INGOT_DISPATCH(lane_count)(); }

void multiply_panels(const PanelProduct& product, std::int64_t first, std::int64_t last) {
  INGOT_DISPATCH(multiply_states)(product, first, last);
}

}  // namespace ingot
#endif
