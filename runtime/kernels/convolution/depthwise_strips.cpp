// Wider kernels do not fit the registers. The sums of a strip of pixels do, and take one row of the
// kernel after the other.
#include <hwy/foreach_target.h>

#include <utility>

#include "runtime/kernels/convolution/depthwise_loops.h"
// This must follow foreach_target.h.
#include "runtime/kernels/convolution/depthwise_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using convolution::DepthwiseRows;

/// The pixels that are summed side by side.
constexpr int kStrip = 8;

/// Adds one row of the kernel. `column(i)` gives the strip's input column i, for rising i.
template <int Taps, int Stride, class Column>
HWY_INLINE void add_row(Floats (&sums)[kStrip][1], const float* weights, const Column& column) {
  Floats taps[Taps];
  for_tile<1, Taps>([&](int, int tap)
                        HWY_ATTR { taps[tap] = hn::Load(kFloatLanes, weights + (tap * kLanes)); });
  for_tile<1, ((kStrip - 1) * Stride) + Taps>([&](int, int i) HWY_ATTR {
    const Floats value = column(i);
    for_tile<1, Taps>([&](int, int tap) HWY_ATTR {
      const int pixel = (i - tap) / Stride;
      if (i >= tap && (i - tap) % Stride == 0 && pixel < kStrip) {
        sums[pixel][0] = hn::MulAdd(value, taps[tap], sums[pixel][0]);
      }
    });
  });
}

/// The same where each lane sums the `width` channels of its group. The weights for a group's
/// channels lie `step` apart.
template <int Taps, int Stride, class Column>
HWY_INLINE void add_grouped_row(Floats (&sums)[kStrip][1], const float* weights, int width,
                                std::int64_t step, const Column& column) {
  constexpr int kColumns = ((kStrip - 1) * Stride) + Taps;
  Floats columns[kColumns];
  for_tile<1, kColumns>([&](int, int i) HWY_ATTR { columns[i] = column(i); });
  auto sources = hn::And(hn::Iota(kIntegerLanes, 0), hn::Set(kIntegerLanes, -width));
  for (int member = 0; member < width; ++member, weights += step) {
    const auto lanes = hn::IndicesFromVec(kFloatLanes, sources);
    add_row<Taps, Stride>(sums, weights,
                          [&](int i) HWY_ATTR { return hn::TableLookupLanes(columns[i], lanes); });
    sources = hn::Add(sources, hn::Set(kIntegerLanes, 1));
  }
}

/// The strip of all rows that starts at pixel `x`. Going down first finds the input in the cache.
/// The pixels of a dilated layer's strip lie as far apart as its taps.
template <class T, int Taps, int Stride, bool HasGroups = false>
HWY_NOINLINE HWY_FLATTEN void convolve_strip(const DepthwiseRows& rows, std::int64_t x) {
  constexpr int kColumns = ((kStrip - 1) * Stride) + Taps;
  const auto [images, channels, down, across] = rows.layer->window;
  const gemm::Finish& finish = rows.layer->finish;
  const std::int64_t left = across.start(x);
  const std::int64_t gap = across.dilation;
  const std::int64_t pixels = std::min<std::int64_t>(kStrip, ceil_divide(across.output - x, gap));
  const std::int64_t step = gap * channels;
  unsigned inside = 0;
  for (int i = 0; i < kColumns; ++i)
    inside |= (left + (i * gap) >= 0 && left + (i * gap) < across.input ? 1U : 0U) << i;
  const float* weights = rows.weights;
  const std::int64_t window = down.kernel * Taps * kLanes;
  for (std::int64_t at = 0; at < channels; at += kLanes, weights += rows.group_width * window) {
    const std::size_t count = std::min(kLanes, channels - at);
    // Lanes beyond the last channel may read the next pixel's, as long as that is in the row.
    const bool is_interior =
        left >= 0 &&
        (left * channels) + ((kColumns - 1) * step) + at + kLanes <= across.input * channels;
    for (std::int64_t y = 0; y < rows.count; ++y) {
      Floats sums[kStrip][1];
      for_tile<kStrip, 1>([&](int i, int)
                              HWY_ATTR { sums[i][0] = hn::Load(kFloatLanes, rows.start + at); });
      for (std::int64_t tap = 0; tap < down.kernel; ++tap) {
        const std::byte* line = rows.input[(y * down.stride) + (tap * down.dilation)];
        if (line == rows.zeros) continue;
        const auto* row = reinterpret_cast<const T*>(line);
        std::int64_t offset = (left * channels) + at;
        const auto next = [&] { return std::exchange(offset, offset + step); };
        const auto add = [&](const auto& column) HWY_ATTR {
          const float* own = weights + (tap * Taps * kLanes);
          if constexpr (HasGroups) {
            add_grouped_row<Taps, Stride>(sums, own, rows.group_width, window, column);
          } else {
            add_row<Taps, Stride>(sums, own, column);
          }
        };
        if (is_interior) {
          add([&](int) HWY_ATTR { return read_as_floats(row + next(), kLanes); });
        } else {
          add([&](int i) HWY_ATTR {
            const std::int64_t from = next();
            return HWY_LIKELY((inside >> i) & 1U) ? read_as_floats(row + from, count)
                                                  : splat(rows.padding);
          });
        }
      }
      if constexpr (!std::is_same_v<T, float>) scale_sums(sums, rows, at);
      gemm::Place place = finish.moved(rows.place, (y * across.output) + x, at);
      place.pitch *= gap;
      finish_tile(sums, finish, place, pixels, count);
    }
  }
}

template <class T>
void convolve_strips(const DepthwiseRows& rows) {
  const WindowAxis& across = rows.layer->window.horizontal;
  constexpr std::array kByWidth{convolve_strip<T, 3, 1>, convolve_strip<T, 5, 1>,
                                convolve_strip<T, 7, 1>};
  auto convolve =
      across.stride == 2 ? convolve_strip<T, 5, 2> : kByWidth.at((across.kernel / 2) - 1);
  if (rows.group_width > 1) {
    convolve =
        across.stride == 2 ? convolve_strip<float, 3, 2, true> : convolve_strip<float, 3, 1, true>;
  }
  for (std::int64_t first = 0; first < across.output; first += kStrip * across.dilation) {
    for (std::int64_t x = first; x < std::min(first + across.dilation, across.output); ++x)
      convolve(rows, x);
  }
}

void convolve_rows(const DepthwiseRows& rows) {
  if (rows.scales != nullptr) {
    convolve_strips<std::uint8_t>(rows);
  } else {
    convolve_strips<float>(rows);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(convolve_rows);

void convolution::convolve_in_strips(const DepthwiseRows& rows) {
  INGOT_DISPATCH(convolve_rows)(rows);
}

}  // namespace ingot
#endif
