#include "runtime/kernels/convolution/winograd_int8/transforms.h"

#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include "runtime/simd/integer_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::integer::HWY_NAMESPACE {
namespace {

/// One step of a panel holds two channels of each map.
constexpr std::int64_t kStepWords = 2 * kPanelWidth;

template <class Vector>
HWY_INLINE Vector twice(Vector x) {
  return hn::Add(x, x);
}
template <class Vector>
HWY_INLINE Vector four_times(Vector x) {
  return hn::ShiftLeft<2>(x);
}

/// With these factors a kernel's points are 24 times the usual ones. At infinity they are only 12
/// times, since they would not fit otherwise.
constexpr std::int16_t point_factor(std::int64_t y, std::int64_t x) {
  constexpr std::array<int, kPatchSide> kFactors{6, -4, -4, 1, 1, 12};
  return static_cast<std::int16_t>(kFactors[y] * kFactors[x]);
}

struct KernelToPoints {
  static constexpr int kInputs = kKernelSide;

  template <class Get>
  static HWY_INLINE std::array<Words, kPatchSide> line(const Get& tap) {
    const std::array<Words, kKernelSide> g{tap(0), tap(1), tap(2)};
    const Words even_near = hn::Add(g[0], g[2]);
    const Words even_far = hn::Add(g[0], four_times(g[2]));
    return {g[0],
            hn::Add(even_near, g[1]),
            hn::Sub(even_near, g[1]),
            hn::Add(even_far, twice(g[1])),
            hn::Sub(even_far, twice(g[1])),
            g[2]};
  }
};

struct PatchToPoints {
  static constexpr int kInputs = kPatchSide;

  template <class Get>
  static HWY_INLINE std::array<Words, kPatchSide> line(const Get& pixel) {
    const std::array<Words, kPatchSide> d{pixel(0), pixel(1), pixel(2),
                                          pixel(3), pixel(4), pixel(5)};
    const Words even_near = hn::Sub(d[4], four_times(d[2]));
    const Words odd_near = hn::Sub(d[3], four_times(d[1]));
    const Words even_far = hn::Sub(d[4], d[2]);
    const Words odd_far = hn::Sub(d[3], d[1]);
    return {hn::Add(four_times(hn::Sub(d[0], d[2])), even_far),
            hn::Add(even_near, odd_near),
            hn::Sub(even_near, odd_near),
            hn::Add(even_far, twice(odd_far)),
            hn::Sub(even_far, twice(odd_far)),
            hn::Sub(hn::Sub(d[5], d[3]), four_times(odd_far))};
  }
};

/// The point at infinity counts twice, to make up for the kernel's.
struct PointsToSquare {
  static constexpr int kInputs = kPatchSide;

  template <class Get>
  static HWY_INLINE std::array<Sums, kSquareSide> line(const Get& point) {
    const std::array<Sums, kPatchSide> m{point(0), point(1), point(2),
                                         point(3), point(4), point(5)};
    const Sums even_near = hn::Add(m[1], m[2]);
    const Sums odd_near = hn::Sub(m[1], m[2]);
    const Sums even_far = hn::Add(m[3], m[4]);
    const Sums odd_far = hn::Sub(m[3], m[4]);
    return {hn::Add(m[0], hn::Add(even_near, even_far)), hn::Add(odd_near, twice(odd_far)),
            hn::Add(even_near, four_times(even_far)),
            hn::Add(odd_near, twice(hn::Add(four_times(odd_far), m[5])))};
  }
};

/// Applies a transform along both axes. `get(index)` reads row by row; `put(y, x, value)` writes.
template <class Transform, class Get, class Put>
HWY_INLINE void transform_both_axes(const Get& get, const Put& put) {
  using Line = decltype(Transform::line(get));
  constexpr int kOutputs = std::tuple_size_v<Line>;
  std::array<Line, Transform::kInputs> rows;
  HWY_UNROLL(6)
  for (int y = 0; y < Transform::kInputs; ++y) {
    rows[y] = Transform::line([&](int x) HWY_ATTR { return get((y * Transform::kInputs) + x); });
  }
  HWY_UNROLL(6)
  for (int x = 0; x < kOutputs; ++x) {
    const Line column = Transform::line([&](int y) HWY_ATTR { return rows[y][x]; });
    HWY_UNROLL(6)
    for (int y = 0; y < kOutputs; ++y) put(y, x, column[y]);
  }
}

/// Calls `work(tap, at)` for each vector of a point's panel, where `tap(index)` loads its taps.
template <class Work>
HWY_INLINE void for_each_kernel_vector(const std::int8_t* taps, std::int64_t steps,
                                       const Work& work) {
  const hn::Rebind<std::int8_t, WordTag> bytes;
  for (std::int64_t step = 0; step < steps; ++step, taps += kTaps * kStepWords) {
    HWY_UNROLL(2)
    for (std::int64_t at = 0; at < kStepWords; at += kWordLanes) {
      const auto tap = [&](int index) HWY_ATTR {
        return hn::PromoteTo(kWords, hn::Load(bytes, taps + (index * kStepWords) + at));
      };
      work(tap, (step * kStepWords) + at);
    }
  }
}

HWY_FLATTEN void transform_kernels(const std::int8_t* taps, std::int64_t steps,
                                   std::int16_t* points) {
  for_each_kernel_vector(taps, steps, [&](const auto& tap, std::int64_t at) HWY_ATTR {
    transform_both_axes<KernelToPoints>(tap, [&](int y, int x, Words point) HWY_ATTR {
      hn::Store(hn::Mul(point, hn::Set(kWords, point_factor(y, x))), kWords,
                points + (((y * kPatchSide) + x) * steps * kStepWords) + at);
    });
  });
}

/// The compiler drops the arithmetic of the other lines.
template <std::size_t Pair>
HWY_INLINE void transform_line_pair(const std::int8_t* taps, std::int64_t steps,
                                    std::int16_t* points) {
  for_each_kernel_vector(taps, steps, [&](const auto& tap, std::int64_t at) HWY_ATTR {
    // Going down the kernel's columns first leaves only two lines to transform.
    const auto transposed = [&](int index) HWY_ATTR {
      return tap((index % kKernelSide * kKernelSide) + (index / kKernelSide));
    };
    transform_both_axes<KernelToPoints>(transposed, [&](int x, int y, Words point) HWY_ATTR {
      if (y != kLinePairs[Pair][0] && y != kLinePairs[Pair][1]) return;
      const std::int64_t place = (y == kLinePairs[Pair][0] ? 0 : kPatchSide) + x;
      hn::Store(point, kWords, points + (place * steps * kStepWords) + at);
    });
  });
}

HWY_FLATTEN void transform_kernel_lines(const std::int8_t* taps, std::int64_t steps,
                                        std::size_t pair, std::int16_t* points) {
  if (pair == 0) transform_line_pair<0>(taps, steps, points);
  if (pair == 1) transform_line_pair<1>(taps, steps, points);
  if (pair == 2) transform_line_pair<2>(taps, steps, points);
}

void scale_products(Strided<std::int32_t> points, std::int64_t count) {
  for (std::int64_t point = 0; point < kPoints; ++point) {
    const Sums factor = hn::Set(kSums, point_factor(point / kPatchSide, point % kPatchSide));
    for (std::int64_t at = 0; at < count * kPanelWidth; at += kLanes) {
      hn::Store(hn::Mul(hn::Load(kSums, points[point] + at), factor), kSums, points[point] + at);
    }
  }
}

HWY_FLATTEN void transform_patch(const std::array<const std::uint8_t*, kPoints>& pixels,
                                 int zero_point, std::int64_t channels,
                                 Strided<std::int16_t> points) {
  const hn::Rebind<std::uint8_t, WordTag> bytes;
  // A constant patch is 0 at all points but (1, 1), where it counts 36 times.
  const Words offset = hn::Set(kWords, static_cast<std::int16_t>(36 * zero_point));
  for (std::int64_t start = 0; start < channels; start += kWordLanes) {
    // The last vector overlaps the one before it, so that nothing is read past a pixel.
    const std::int64_t at = std::min(start, channels - kWordLanes);
    transform_both_axes<PatchToPoints>(
        [&](int pixel)
            HWY_ATTR { return hn::PromoteTo(kWords, hn::LoadU(bytes, pixels[pixel] + at)); },
        [&](int y, int x, Words point) HWY_ATTR {
          hn::StoreU(y == 1 && x == 1 ? hn::Sub(point, offset) : point, kWords,
                     points[(y * kPatchSide) + x] + at);
        });
  }
}

HWY_FLATTEN void transform_squares(Strided<const std::int32_t> points, std::int64_t count,
                                   Strided<std::int32_t> lines, std::int64_t pixel_stride) {
  constexpr std::int32_t kInverseOfNine = 0x38e38e39;
  static_assert(9U * kInverseOfNine == 1);
  for (std::int64_t at = 0; at < count * kPanelWidth; at += kLanes) {
    const std::int64_t corner =
        (at / kPanelWidth * kSquareSide * pixel_stride) + (at % kPanelWidth);
    transform_both_axes<PointsToSquare>(
        [&](int point) HWY_ATTR { return hn::Load(kSums, points[point] + at); },
        [&](int y, int x, Sums scaled) HWY_ATTR {
          const Sums sum = hn::ShiftRight<6>(hn::Mul(scaled, hn::Set(kSums, kInverseOfNine)));
          hn::Store(sum, kSums, lines[y] + corner + (x * pixel_stride));
        });
  }
}

}  // namespace
}  // namespace ingot::integer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot::integer {

HWY_EXPORT(transform_kernels);
HWY_EXPORT(transform_kernel_lines);
HWY_EXPORT(scale_products);
HWY_EXPORT(transform_patch);
HWY_EXPORT(transform_squares);

void transform_kernels(const std::int8_t* taps, std::int64_t steps, std::int16_t* points) {
  INGOT_DISPATCH(transform_kernels)(taps, steps, points);
}

void transform_kernel_lines(const std::int8_t* taps, std::int64_t steps, std::size_t pair,
                            std::int16_t* points) {
  INGOT_DISPATCH(transform_kernel_lines)(taps, steps, pair, points);
}

void scale_products(Strided<std::int32_t> points, std::int64_t count) {
  INGOT_DISPATCH(scale_products)(points, count);
}

void transform_patch(const std::array<const std::uint8_t*, kPoints>& pixels, int zero_point,
                     std::int64_t channels, Strided<std::int16_t> points) {
  INGOT_DISPATCH(transform_patch)(pixels, zero_point, channels, points);
}

void transform_squares(Strided<const std::int32_t> points, std::int64_t count,
                       Strided<std::int32_t> lines, std::int64_t pixel_stride) {
  INGOT_DISPATCH(transform_squares)(points, count, lines, pixel_stride);
}

}  // namespace ingot::integer
#endif
