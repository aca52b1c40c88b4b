#include "runtime/kernels/convolution/winograd/direct_tile.h"

#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include "runtime/product/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using winograd::kTile;

/// The products of two maps' weights with each of a row's windows. The sums of one window lie
/// together, and `stride` from the next one's.
HWY_FLATTEN void multiply_windows(const float* windows, const std::array<const float*, 2>& weights,
                                  std::int64_t depth, float* sums, std::int64_t stride) {
  Floats totals[kTile][2];
  for_tile<kTile, 2>([&](int x, int map) HWY_ATTR { totals[x][map] = splat(0); });
  for_each_vector(depth, [&](std::size_t at, std::size_t count) HWY_ATTR {
    for_tile<kTile, 2>([&](int x, int map) HWY_ATTR {
      totals[x][map] = hn::MulAdd(load(kFloatLanes, windows + (x * depth) + at, count),
                                  load(kFloatLanes, weights[map] + at, count), totals[x][map]);
    });
  });
  for_tile<kTile, 2>([&](int x, int map) HWY_ATTR {
    sums[(x * stride) + map] += hn::ReduceSum(kFloatLanes, totals[x][map]);
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(multiply_windows);

void winograd::convolve_directly(const Patch& patch, const DirectTile& tile,
                                 const gemm::Finish& finish) {
  constexpr std::int64_t kSide = 3;
  const std::int64_t depth = patch.channels * kTaps;
  const std::int64_t stride = vectors_for(tile.maps) * machine().lanes;
  std::vector<float> windows(kTile * depth);
  std::vector<float> sums(kTile * stride);
  for (std::int64_t y = 0; y < patch.height; ++y) {
    for (std::int64_t x = 0; x < patch.width; ++x) {
      std::copy_n(tile.bias, stride, &sums[x * stride]);
      for (std::int64_t tap = 0; tap < kTaps; ++tap) {
        const float* pixel = patch.pixels[((y + (tap / kSide)) * kPatch) + x + (tap % kSide)];
        for (std::int64_t channel = 0; channel < patch.channels; ++channel) {
          windows[(x * depth) + (channel * kTaps) + tap] = pixel[channel];
        }
      }
    }
    for (std::int64_t map = 0; map < tile.maps; map += 2) {
      const std::array weights{tile.weights + (map * depth),
                               tile.weights + (std::min(map + 1, tile.maps - 1) * depth)};
      INGOT_DISPATCH(multiply_windows)(windows.data(), weights, depth, &sums[map], stride);
    }
    finish.apply({sums.data(), stride}, patch.width, tile.maps,
                 finish.moved(tile.place, y * tile.image_width, 0));
  }
}

}  // namespace ingot
#endif
