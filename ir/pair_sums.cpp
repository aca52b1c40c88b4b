#include "ir/pair_sums.h"

#include <cmath>

#include "ir/dispatch.h"

namespace ingot {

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
    if (largest_pair_sum(weights, layout, channel) > kMaxPairSum) return false;
  }
  return true;
}

}  // namespace ingot
