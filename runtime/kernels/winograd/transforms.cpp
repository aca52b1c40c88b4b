#include "runtime/kernels/winograd/transforms.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/winograd/transforms.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include "runtime/kernels/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using winograd::kPatch;
using winograd::kPoints;
using winograd::kTile;

using Line = std::array<Floats, kPatch>;

HWY_INLINE Line to_points(const Line& d) {
  const Floats even_near = hn::NegMulAdd(splat(4), d[2], d[4]);
  const Floats odd_near = hn::NegMulAdd(splat(4), d[1], d[3]);
  const Floats even_far = hn::Sub(d[4], d[2]);
  const Floats odd_far = hn::Sub(d[3], d[1]);
  return {hn::MulAdd(splat(4), d[0], hn::NegMulAdd(splat(5), d[2], d[4])),
          hn::Add(even_near, odd_near),
          hn::Sub(even_near, odd_near),
          hn::MulAdd(splat(2), odd_far, even_far),
          hn::NegMulAdd(splat(2), odd_far, even_far),
          hn::MulAdd(splat(4), d[1], hn::NegMulAdd(splat(5), d[3], d[5]))};
}

HWY_INLINE std::array<Floats, kTile> from_points(const Line& m) {
  const Floats even_near = hn::Add(m[1], m[2]);
  const Floats odd_near = hn::Sub(m[1], m[2]);
  const Floats even_far = hn::Add(m[3], m[4]);
  const Floats odd_far = hn::Sub(m[3], m[4]);
  return {hn::Add(m[0], hn::Add(even_near, even_far)), hn::MulAdd(splat(2), odd_far, odd_near),
          hn::MulAdd(splat(4), even_far, even_near),
          hn::Add(hn::MulAdd(splat(8), odd_far, odd_near), m[5])};
}

/// The six vectors that `get` gives for 0 to 5.
template <class Get>
HWY_INLINE Line line_of(const Get& get) {
  return {get(0), get(1), get(2), get(3), get(4), get(5)};
}

HWY_FLATTEN void patch_to_points(const std::array<const float*, kPoints>& pixels,
                                 std::int64_t channels, float* points, std::int64_t point_stride) {
  for_each_vector(channels, [&](std::size_t at, std::size_t count) HWY_ATTR {
    std::array<Line, kPatch> rows;
    for (std::int64_t y = 0; y < kPatch; ++y) {
      rows[y] = to_points(line_of(
          [&](int x) HWY_ATTR { return load(kFloatLanes, pixels[(y * kPatch) + x] + at, count); }));
    }
    for (std::int64_t x = 0; x < kPatch; ++x) {
      const Line column = to_points(line_of([&](int y) HWY_ATTR { return rows[y][x]; }));
      HWY_UNROLL(6)
      for (std::int64_t y = 0; y < kPatch; ++y) {
        store(column[y], kFloatLanes, points + (((y * kPatch) + x) * point_stride) + at, count);
      }
    }
  });
}

HWY_FLATTEN void points_to_tile(const float* points, std::int64_t point_stride, const float* bias,
                                std::int64_t maps, float* tile) {
  for_each_vector(maps, [&](std::size_t at, std::size_t count) HWY_ATTR {
    std::array<std::array<Floats, kTile>, kPatch> rows;
    for (std::int64_t y = 0; y < kPatch; ++y) {
      rows[y] = from_points(line_of([&](int x) HWY_ATTR {
        return load(kFloatLanes, points + (((y * kPatch) + x) * point_stride) + at, count);
      }));
    }
    const Floats shift = load(kFloatLanes, bias + at, count);
    for (std::int64_t x = 0; x < kTile; ++x) {
      const auto column = from_points(line_of([&](int y) HWY_ATTR { return rows[y][x]; }));
      HWY_UNROLL(4)
      for (std::int64_t y = 0; y < kTile; ++y) {
        store(hn::Add(column[y], shift), kFloatLanes, tile + (((y * kTile) + x) * maps) + at,
              count);
      }
    }
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ingot {
namespace {

std::array<double, winograd::kPatch> taps_to_points(double a, double b, double c) {
  const double far_even = (a / 24) + (c / 6);
  return {a / 4, -(a + b + c) / 6, -(a - b + c) / 6, far_even + (b / 12), far_even - (b / 12), c};
}

}  // namespace

HWY_EXPORT(patch_to_points);
HWY_EXPORT(points_to_tile);

Tensor winograd::transform_weights(const Tensor& weights) {
  const std::int64_t maps = weights.shape()[0];
  const std::int64_t channels = weights.shape()[1];
  Tensor result = Tensor::uninitialized(ElementType::F32, {kPoints, channels, maps});
  const std::span<const float> taps = weights.values<float>();
  const std::span<float> points = result.mutable_values<float>();
  // One channel at a time, so that the 36 far-apart rows are each written in one run.
  std::vector<float> block(kPoints * maps);
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    for (std::int64_t map = 0; map < maps; ++map) {
      const float* g = &taps[((map * channels) + channel) * 9];
      const std::array rows{taps_to_points(g[0], g[1], g[2]), taps_to_points(g[3], g[4], g[5]),
                            taps_to_points(g[6], g[7], g[8])};
      for (std::int64_t x = 0; x < kPatch; ++x) {
        const auto column = taps_to_points(rows[0][x], rows[1][x], rows[2][x]);
        for (std::int64_t y = 0; y < kPatch; ++y) {
          block[(((y * kPatch) + x) * maps) + map] = static_cast<float>(column[y]);
        }
      }
    }
    for (std::int64_t point = 0; point < kPoints; ++point) {
      std::copy_n(&block[point * maps], maps, &points[((point * channels) + channel) * maps]);
    }
  }
  return result;
}

void winograd::transform_patch(const std::array<const float*, kPoints>& pixels,
                               std::int64_t channels, float* points, std::int64_t point_stride) {
  HWY_DYNAMIC_DISPATCH(patch_to_points)(pixels, channels, points, point_stride);
}

void winograd::transform_tile(const float* points, std::int64_t point_stride, const float* bias,
                              std::int64_t maps, float* tile) {
  HWY_DYNAMIC_DISPATCH(points_to_tile)(points, point_stride, bias, maps, tile);
}

}  // namespace ingot
#endif
