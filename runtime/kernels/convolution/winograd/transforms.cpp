#include "runtime/kernels/convolution/winograd/transforms.h"

#include <hwy/foreach_target.h>

#include "runtime/cpu/threads.h"
// This must follow foreach_target.h.
#include "runtime/product/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using winograd::kBlockChannels;
using winograd::kPatch;
using winograd::kPoints;
using winograd::kTaps;
using winograd::kTile;

using Line = std::array<Floats, kPatch>;

constexpr float kA = winograd::kNearPoint;
constexpr float kB = winograd::kFarPoint;
constexpr float kAA = kA * kA;
constexpr float kBB = kB * kB;

HWY_INLINE Line taps_to_points(Floats a, Floats b, Floats c) {
  const Floats near = hn::MulAdd(splat(kAA), c, a);
  const Floats far = hn::MulAdd(splat(kBB), c, a);
  return {a,
          hn::MulAdd(splat(kA), b, near),
          hn::NegMulAdd(splat(kA), b, near),
          hn::MulAdd(splat(kB), b, far),
          hn::NegMulAdd(splat(kB), b, far),
          c};
}

HWY_INLINE Line pixels_to_points(const Line& d) {
  const Floats even_near = hn::NegMulAdd(splat(kBB), d[2], d[4]);
  const Floats odd_near = hn::NegMulAdd(splat(kBB), d[1], d[3]);
  const Floats even_far = hn::NegMulAdd(splat(kAA), d[2], d[4]);
  const Floats odd_far = hn::NegMulAdd(splat(kAA), d[1], d[3]);
  return {hn::MulAdd(splat(kAA * kBB), d[0], hn::NegMulAdd(splat(kAA + kBB), d[2], d[4])),
          hn::MulAdd(splat(kA), odd_near, even_near),
          hn::NegMulAdd(splat(kA), odd_near, even_near),
          hn::MulAdd(splat(kB), odd_far, even_far),
          hn::NegMulAdd(splat(kB), odd_far, even_far),
          hn::NegMulAdd(splat(kAA), odd_near, hn::NegMulAdd(splat(kBB), d[3], d[5]))};
}

HWY_INLINE std::array<Floats, kTile> points_to_pixels(const Line& m, Floats shift) {
  constexpr float kNear = 1 / (2 * kAA * (kAA - kBB));
  constexpr float kFar = 1 / (2 * kBB * (kBB - kAA));
  const auto mix = [](Floats near, float near_power, Floats far, float far_power, Floats rest)
                       HWY_ATTR {
                         return hn::MulAdd(near, splat(kNear * near_power),
                                           hn::MulAdd(far, splat(kFar * far_power), rest));
                       };
  const Floats even_near = hn::Add(m[1], m[2]);
  const Floats odd_near = hn::Sub(m[1], m[2]);
  const Floats even_far = hn::Add(m[3], m[4]);
  const Floats odd_far = hn::Sub(m[3], m[4]);
  return {mix(even_near, 1, even_far, 1, hn::MulAdd(m[0], splat(1 / (kAA * kBB)), shift)),
          mix(odd_near, kA, odd_far, kB, shift), mix(even_near, kAA, even_far, kBB, shift),
          mix(odd_near, kAA * kA, odd_far, kBB * kB, hn::Add(m[5], shift))};
}

/// The six vectors that `get` gives for 0 to 5.
template <class Get>
HWY_INLINE Line line_of(const Get& get) {
  return {get(0), get(1), get(2), get(3), get(4), get(5)};
}

/// From a panel of the depth [channels, kTaps] to one of the depth [kPoints, channels].
HWY_FLATTEN void panel_to_points(const float* taps, std::int64_t channels, std::int64_t width,
                                 float* points) {
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    for (std::int64_t at = 0; at < width; at += kLanes) {
      const auto row = [&](int y) HWY_ATTR {
        const float* first = taps + (((channel * kTaps) + (y * 3)) * width) + at;
        return taps_to_points(hn::Load(kFloatLanes, first), hn::Load(kFloatLanes, first + width),
                              hn::Load(kFloatLanes, first + (2 * width)));
      };
      const std::array rows{row(0), row(1), row(2)};
      for (std::int64_t x = 0; x < kPatch; ++x) {
        const Line column = taps_to_points(rows[0][x], rows[1][x], rows[2][x]);
        for (std::int64_t y = 0; y < kPatch; ++y) {
          hn::Store(column[y], kFloatLanes,
                    points + (((((y * kPatch) + x) * channels) + channel) * width) + at);
        }
      }
    }
  }
}

/// Each window of the tile holds one of these four pixels. Returns the least sum of their squares.
HWY_INLINE float least_central_energy(const winograd::Patch& patch) {
  const auto middle = [](std::int64_t size) {
    const std::int64_t near = std::min<std::int64_t>(size, 2);
    return std::array{near, size == kTile ? near + 1 : near};
  };
  const std::array rows = middle(patch.height);
  const std::array columns = middle(patch.width);
  Floats sums[2][2] = {{splat(0), splat(0)}, {splat(0), splat(0)}};
  for_each_vector(patch.channels, [&](std::size_t at, std::size_t count) HWY_ATTR {
    for_tile<2, 2>([&](int y, int x) HWY_ATTR {
      const Floats pixel =
          load(kFloatLanes, patch.pixels[(rows[y] * kPatch) + columns[x]] + at, count);
      sums[y][x] = hn::MulAdd(pixel, pixel, sums[y][x]);
    });
  });
  float least = std::numeric_limits<float>::max();
  for_tile<2, 2>([&](int y, int x)
                     HWY_ATTR { least = std::min(least, hn::ReduceSum(kFloatLanes, sums[y][x])); });
  return least;
}

HWY_FLATTEN bool patch_to_points(const winograd::Patch& patch, float* points,
                                 const winograd::PointStrides& strides) {
  // The points in the rows and columns 0, 1 and 5 take in all pixels. Their squares add up to this
  // many times those of one pixel, if all are unrelated and of one size.
  constexpr float kOuterGain = (kAA * kBB * kAA * kBB) + ((kAA + kBB) * (kAA + kBB)) + 1;
  constexpr float kLineGain = (2 * kOuterGain) + ((1 + kAA) * (1 + (kBB * kBB)));
  constexpr float kUsualGain = kLineGain * kLineGain;
  // Rounding errors may be this many times the method's usual ones.
  constexpr float kMostExcess = 32;
  const auto [point, triple, block] = strides;
  const std::array<const float*, kPoints>& pixels = patch.pixels;
  Floats energy = splat(0);
  for_each_vector(patch.channels, [&](std::size_t at, std::size_t count) HWY_ATTR {
    std::array<Line, kPatch> columns;
    HWY_UNROLL(6)
    for (int x = 0; x < kPatch; ++x) {
      columns[x] = pixels_to_points(line_of(
          [&](int y) HWY_ATTR { return load(kFloatLanes, pixels[(y * kPatch) + x] + at, count); }));
    }
    float* to = points + (at / kBlockChannels * block) + (at % kBlockChannels);
    HWY_UNROLL(6)
    for (int y = 0; y < kPatch; ++y, to += 2 * triple) {
      const Line row = pixels_to_points(line_of([&](int x) HWY_ATTR { return columns[x][y]; }));
      for_tile<2, 3>([&](int half, int i) HWY_ATTR {
        hn::Store(row[(half * 3) + i], kFloatLanes, to + (half * triple) + (i * point));
      });
      if (y > 1 && y < kPatch - 1) continue;
      energy = hn::MulAdd(row[0], row[0],
                          hn::MulAdd(row[1], row[1], hn::MulAdd(row[5], row[5], energy)));
    }
  });
  return hn::ReduceSum(kFloatLanes, energy) * (1 / (kUsualGain * kMostExcess * kMostExcess)) <=
         least_central_energy(patch);
}

HWY_FLATTEN void points_to_tile(const winograd::TileProducts& source, const gemm::Finish& finish) {
  const winograd::TileProducts tile = source;
  for (std::int64_t at = 0; at < tile.maps; at += kLanes) {
    std::array<std::array<Floats, kTile>, kPatch> columns;
    HWY_UNROLL(6)
    for (int x = 0; x < kPatch; ++x) {
      const Line column = line_of([&](int y) HWY_ATTR {
        return hn::Load(kFloatLanes, tile.products + (((y * kPatch) + x) * tile.point_stride) + at);
      });
      columns[x] = points_to_pixels(column, splat(-0.0F));
    }
    for (std::int64_t y = 0; y < tile.height; ++y) {
      const auto row = points_to_pixels(line_of([&](int x) HWY_ATTR { return columns[x][y]; }),
                                        hn::Load(kFloatLanes, tile.bias + at));
      Floats pixels[kTile][1] = {{row[0]}, {row[1]}, {row[2]}, {row[3]}};
      finish_tile(pixels, finish, finish.moved(tile.place, y * tile.image_width, at), tile.width,
                  std::min(kLanes, tile.maps - at));
    }
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(panel_to_points);
HWY_EXPORT(patch_to_points);
HWY_EXPORT(points_to_tile);

gemm::Panels winograd::transform_weights(const Tensor& weights) {
  const std::int64_t maps = weights.shape()[0];
  const std::int64_t channels = weights.shape()[1];
  const gemm::Panels taps = gemm::Panels::from_columns(weights.data(), channels * kTaps, maps);
  gemm::Panels points(kPoints * channels, maps);
  const std::int64_t lanes = machine().lanes;
  parallel_for(taps.count(), points.depth() * lanes, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      INGOT_DISPATCH(panel_to_points)(taps.data(i), channels, taps[i].width,
                                      points.mutable_data(i));
    }
  });
  return points;
}

bool winograd::transform_patch(const Patch& patch, float* points, const PointStrides& strides) {
  return INGOT_DISPATCH(patch_to_points)(patch, points, strides);
}

void winograd::transform_tile(const TileProducts& tile, const gemm::Finish& finish) {
  INGOT_DISPATCH(points_to_tile)(tile, finish);
}

}  // namespace ingot
#endif
