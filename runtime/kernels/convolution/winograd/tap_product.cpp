#include "runtime/kernels/convolution/winograd/tap_product.h"

#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include "runtime/product/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using winograd::kBlockChannels;
using winograd::kPatch;
using winograd::kTapTileStride;
using winograd::kTileGroup;

/// One row of points for one block of channels.
struct Stretch {
  const float* row;  ///< Three taps for each channel: the kernel, transformed vertically.
  std::int64_t row_stride;
  std::int64_t channels;
  bool is_first;
  std::int64_t point_stride;
  std::uintptr_t upcoming;  ///< The taps that are being fetched for the next block.
  std::int64_t upcoming_step;
};

/// One group of tiles and half a row of points. The near half has 0 and the near points, and the
/// far one the far points and infinity.
template <bool Far, int Vectors>
HWY_NOINLINE HWY_FLATTEN void multiply_triple(Stretch& stretch, const float* points,
                                              float* products) {
  constexpr std::int64_t kWidth = Vectors * kLanes;
  float* const targets[3] = {products, products + stretch.point_stride,
                             products + (2 * stretch.point_stride)};
  const auto each_vector = [](const auto& work) HWY_ATTR { for_tile<1, Vectors>(work); };
  Floats sums[3][kTileGroup * Vectors];
  for_tile<3, kTileGroup * Vectors>([&](int p, int i) HWY_ATTR {
    sums[p][i] = stretch.is_first ? splat(0) : hn::Load(kFloatLanes, targets[p] + (i * kLanes));
  });
  const float* row = stretch.row;
  std::uintptr_t upcoming = stretch.upcoming;
  for (const float* end = points + stretch.channels; points != end; ++points) {
    const auto tap = [&](int x, int v) HWY_ATTR {
      return hn::Load(kFloatLanes, row + (x * kWidth) + (v * kLanes));
    };
    const auto add = [&](int p, const Floats(&weights)[Vectors]) HWY_ATTR {
      for_tile<kTileGroup, Vectors>([&](int t, int v) HWY_ATTR {
        Floats& sum = sums[p][(t * Vectors) + v];
        sum =
            hn::MulAdd(splat(points[(t * kTapTileStride) + (p * kBlockChannels)]), weights[v], sum);
      });
    };
    Floats first[Vectors];
    Floats second[Vectors];
    each_vector([&](int, int v) HWY_ATTR { first[v] = tap(Far ? 2 : 0, v); });
    add(Far ? 2 : 0, first);
    each_vector([&](int, int v) HWY_ATTR {
      constexpr float kPoint = Far ? winograd::kFarPoint : winograd::kNearPoint;
      const Floats even = Far ? hn::MulAdd(splat(kPoint * kPoint), first[v], tap(0, v))
                              : hn::MulAdd(splat(kPoint * kPoint), tap(2, v), first[v]);
      first[v] = hn::MulAdd(splat(kPoint), tap(1, v), even);
      second[v] = hn::NegMulAdd(splat(kPoint), tap(1, v), even);
    });
    add(Far ? 0 : 1, first);
    add(Far ? 1 : 2, second);
    row += stretch.row_stride;
    each_vector([&](int, int) HWY_ATTR {
      prefetch(upcoming);
      upcoming += stretch.upcoming_step;
    });
  }
  stretch.upcoming = upcoming;
  for_tile<3, kTileGroup * Vectors>([&](int p, int i) HWY_ATTR {
    hn::Store(sums[p][i], kFloatLanes, targets[p] + (i * kLanes));
  });
}

/// The kernel's three rows as a polynomial, at `point` and at its negative.
template <int Vectors>
HWY_FLATTEN void mix_rows(const float* taps, std::int64_t channels, float point, float* positive,
                          float* negative) {
  constexpr std::int64_t kRow = 3 * Vectors * kLanes;
  for (std::int64_t at = 0; at < channels * kRow; at += kRow, taps += 3 * kRow) {
    for_tile<1, 3 * Vectors>([&](int, int i) HWY_ATTR {
      const auto tap = [&](int y) HWY_ATTR {
        return hn::Load(kFloatLanes, taps + (y * kRow) + (i * kLanes));
      };
      const Floats even = hn::MulAdd(tap(2), splat(point * point), tap(0));
      const Floats odd = tap(1);
      hn::Store(hn::MulAdd(odd, splat(point), even), kFloatLanes, positive + at + (i * kLanes));
      hn::Store(hn::NegMulAdd(odd, splat(point), even), kFloatLanes, negative + at + (i * kLanes));
    });
  }
}

template <int Vectors>
void multiply_panel(const winograd::TapProduct& product) {
  constexpr std::int64_t kRow = 3 * Vectors * kLanes;
  constexpr std::int64_t kBlockBytes = kBlockChannels * 3 * kRow * sizeof(float);
  HWY_ALIGN float mixed[2][kBlockChannels * kRow];
  const winograd::PointStrides strides = winograd::tap_point_strides(product.tiles);
  const std::int64_t fetches = 2 * kPatch * (product.tiles / kTileGroup) * kBlockChannels * Vectors;
  Stretch stretch{.point_stride = product.point_stride,
                  .upcoming_step = (kBlockBytes + fetches - 1) / fetches};
  for (std::int64_t first = 0; first < product.channels; first += kBlockChannels) {
    const float* taps = product.taps + (first * 3 * kRow);
    stretch.channels = std::min(kBlockChannels, product.channels - first);
    stretch.is_first = first == 0;
    stretch.upcoming = reinterpret_cast<std::uintptr_t>(taps) + (2 * kBlockBytes);
    const auto multiply_row = [&](std::int64_t y, const float* row,
                                  std::int64_t row_stride) HWY_ATTR {
      stretch.row = row;
      stretch.row_stride = row_stride;
      const float* points =
          product.points + (first / kBlockChannels * strides.block) + (2 * y * strides.triple);
      float* products = product.products + (y * kPatch * product.point_stride);
      for (std::int64_t tile = 0; tile < product.tiles; tile += kTileGroup) {
        multiply_triple<false, Vectors>(stretch, points, products);
        multiply_triple<true, Vectors>(stretch, points + strides.triple,
                                       products + (3 * product.point_stride));
        points += kTileGroup * kTapTileStride;
        products += kTileGroup * Vectors * kLanes;
      }
    };
    multiply_row(0, taps, 3 * kRow);
    multiply_row(kPatch - 1, taps + (2 * kRow), 3 * kRow);
    for (const int point : {1, 2}) {
      mix_rows<Vectors>(taps, stretch.channels,
                        point == 1 ? winograd::kNearPoint : winograd::kFarPoint, mixed[0],
                        mixed[1]);
      multiply_row((2 * point) - 1, mixed[0], kRow);
      multiply_row(2 * point, mixed[1], kRow);
    }
  }
}

void multiply_all_taps(const winograd::TapProduct& product) {
  if (product.vectors == 1) {
    multiply_panel<1>(product);
  } else {
    multiply_panel<kIsAvx512 ? 2 : 1>(product);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(multiply_all_taps);

void winograd::multiply_taps(const TapProduct& product) {
  INGOT_DISPATCH(multiply_all_taps)(product);
}

}  // namespace ingot
#endif
