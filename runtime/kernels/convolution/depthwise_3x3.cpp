// The nine weights of a vector of channels stay in registers while the window slides along a row.
// Each input column is loaded once, and added to the sums of all windows that hold it.
#include <hwy/foreach_target.h>

#include "runtime/kernels/convolution/depthwise_loops.h"
// This must follow foreach_target.h.
#include "runtime/kernels/convolution/depthwise_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using convolution::DepthwiseRows;

constexpr int kWindowSide = 3;
/// The pixels that are finished together.
constexpr int kGroup = kIsAvx512 ? 8 : 4;

/// One row of output, for the channels from `at` on.
template <class T, int Stride>
HWY_NOINLINE HWY_FLATTEN void slide(const DepthwiseRows& rows, const std::byte* const* input,
                                    std::int64_t at, gemm::Place place) {
  // So many columns are shared by neighbouring windows, and so many windows are open at a time.
  constexpr int kShared = kWindowSide - Stride;
  const WindowAxis& across = rows.layer->window.horizontal;
  const gemm::Finish& finish = rows.layer->finish;
  const std::int64_t channels = rows.layer->window.channels;
  const std::size_t count = std::min(kLanes, channels - at);
  const std::int64_t length = across.input * channels;
  // Lanes beyond the last channel may read the next pixel's, as long as that is in the row.
  const auto whole_below =
      static_cast<std::uint64_t>(std::max<std::int64_t>(length - kLanes + 1, 0));
  const T* lines[kWindowSide];
  Floats weights[kWindowSide][kWindowSide];
  for_tile<kWindowSide, kWindowSide>([&](int y, int x) HWY_ATTR {
    lines[y] = reinterpret_cast<const T*>(input[y]);
    weights[y][x] = hn::Load(kFloatLanes, rows.weights + (at * kWindowSide * kWindowSide) +
                                              (((y * kWindowSide) + x) * kLanes));
  });

  const Floats start = hn::Load(kFloatLanes, rows.start + at);
  Floats sums[kGroup + kShared];
  std::int64_t offset = (across.start(0) * channels) + at;
  // `index` counts the columns from the first of the window of sums[0].
  const auto add_column = [&](int index) HWY_ATTR {
    Floats column[kWindowSide];
    if (HWY_LIKELY(static_cast<std::uint64_t>(offset) < whole_below)) {
      for_tile<kWindowSide, 1>(
          [&](int y, int) HWY_ATTR { column[y] = read_as_floats(lines[y] + offset, kLanes); });
    } else if (offset < 0 || offset >= length) {
      for_tile<kWindowSide, 1>([&](int y, int) HWY_ATTR { column[y] = splat(rows.padding); });
    } else {
      for_tile<kWindowSide, 1>(
          [&](int y, int) HWY_ATTR { column[y] = read_as_floats(lines[y] + offset, count); });
    }
    offset += channels;
    // GCC would otherwise work out all addresses ahead of the loop, and keep them on the stack.
    asm volatile("" : "+r"(offset));
    for_tile<kWindowSide, kWindowSide>([&](int y, int x) HWY_ATTR {
      if (index < x || (index - x) % Stride != 0) return;
      Floats& sum = sums[(index - x) / Stride];
      sum = hn::MulAdd(column[y], weights[y][x], x == 0 && y == 0 ? start : sum);
    });
  };
  for_tile<1, kShared>([&](int, int index) HWY_ATTR { add_column(index); });
  for (std::int64_t left = across.output; left > 0; left -= kGroup) {
    for_tile<1, kGroup * Stride>([&](int, int index) HWY_ATTR { add_column(kShared + index); });
    Floats done[kGroup][1];
    for_tile<kGroup, 1>([&](int i, int) HWY_ATTR { done[i][0] = sums[i]; });
    for_tile<kShared, 1>([&](int i, int) HWY_ATTR { sums[i] = sums[kGroup + i]; });
    if constexpr (!std::is_same_v<T, float>) scale_sums(done, rows, at);
    finish_tile(done, finish, place, std::min<std::int64_t>(left, kGroup), count);
    place = finish.moved(place, kGroup, 0);
  }
}

void slide_along_rows(const DepthwiseRows& rows) {
  const auto& [images, channels, down, across] = rows.layer->window;
  const bool skips = across.stride == 2;
  const auto slide_along = rows.scales != nullptr
                               ? (skips ? slide<std::uint8_t, 2> : slide<std::uint8_t, 1>)
                               : (skips ? slide<float, 2> : slide<float, 1>);
  // Going down with the channels of one cache line finds the input in the first-level cache.
  const std::int64_t line = std::int64_t{kTensorAlignment} / rows.layer->input_element_bytes;
  for (std::int64_t first = 0; first < channels; first += line) {
    for (std::int64_t y = 0; y < rows.count; ++y) {
      for (std::int64_t at = first; at < std::min(first + line, channels); at += kLanes) {
        slide_along(rows, rows.input + (y * down.stride), at,
                    rows.layer->finish.moved(rows.place, y * across.output, at));
      }
    }
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(slide_along_rows);

void convolution::convolve_3x3(const DepthwiseRows& rows) {
  INGOT_DISPATCH(slide_along_rows)(rows);
}

}  // namespace ingot
#endif
