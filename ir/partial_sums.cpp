#include "ir/partial_sums.h"

#include <array>
#include <cmath>

#include "ir/dispatch.h"

namespace ingot {
namespace {

bool runs_keep_bound(std::span<const std::int8_t> steps, int pairs) {
  const std::size_t block = std::size_t{4} * pairs;
  for (std::size_t start = 0; start < steps.size(); start += block) {
    std::array<int, 2> positive{};
    std::array<int, 2> negative{};
    for (std::size_t step = start; step < std::min(start + block, steps.size()); ++step) {
      positive[step / 2 % 2] += std::max<int>(steps[step], 0);
      negative[step / 2 % 2] -= std::min<int>(steps[step], 0);
    }
    if (std::max({positive[0], positive[1], negative[0], negative[1]}) > kMaxRunSum) return false;
  }
  return true;
}

}  // namespace

WeightLayout WeightLayout::channels_first(const Extents& shape) {
  const std::int64_t taps = element_count(shape, 2, std::ssize(shape));
  return {shape[0], shape[1], taps, shape[1] * taps, taps};
}

WeightLayout WeightLayout::matrix(const Extents& shape, std::int64_t channel_axis) {
  return channel_axis == 0 ? channels_first(shape)
                           : WeightLayout{shape[1], shape[0], 1, 1, shape[1]};
}

float largest_pair_sum(const Tensor& weights, const WeightLayout& layout, std::int64_t channel) {
  return dispatch<float, std::int8_t>(weights.type(), [&]<class T>() {
    const T* first = weights.values<T>().data() + (channel * layout.channel_stride);
    float largest = 0;
    float previous = 0;
    std::int64_t step = 0;
    for (std::int64_t tap = 0; tap < layout.taps; ++tap) {
      for (std::int64_t layer = 0; layer < layout.depth; ++layer, ++step) {
        const float weight = first[(layer * layout.depth_stride) + tap];
        if (layout.pairs_with_previous(step))
          largest = std::max(largest, std::abs(weight + previous));
        previous = weight;
      }
    }
    return largest;
  });
}

bool pairs_cannot_saturate(const Tensor& weights, const WeightLayout& layout) {
  for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
    if (largest_pair_sum(weights, layout, channel) > kMaxRunSum) return false;
  }
  return true;
}

int safe_pairs_in_run(const Tensor& weights, const WeightLayout& layout) {
  int pairs = kMostPairsInRun;
  std::vector<std::int8_t> steps(layout.length());
  for (std::int64_t channel = 0; channel < layout.channels && pairs > 0; ++channel) {
    const std::int8_t* first =
        weights.values<std::int8_t>().data() + (channel * layout.channel_stride);
    auto step = steps.begin();
    for (std::int64_t tap = 0; tap < layout.taps; ++tap) {
      for (std::int64_t layer = 0; layer < layout.depth; ++layer) {
        *step++ = first[(layer * layout.depth_stride) + tap];
      }
    }
    // A run is made of whole shorter runs, so earlier channels keep the bound for those too.
    while (pairs > 0 && !runs_keep_bound(steps, pairs)) pairs /= 2;
  }
  return pairs;
}

}  // namespace ingot
