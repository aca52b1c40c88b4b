#include "passes/quantize/weights.h"

#include <cmath>

namespace ingot {

QuantizedWeights quantize_weights(const Tensor& weights, const WeightUse& use) {
  // Products of this and an activation's scale are still normal floats.
  constexpr float kSmallestScale = 1e-18F;
  const WeightLayout layout = use.layout(weights.shape());
  QuantizedWeights result{Tensor::uninitialized(ElementType::I8, weights.shape()),
                          Tensor::uninitialized(ElementType::F32, {layout.channels})};
  const std::span<const float> real = weights.values<float>();
  const std::span<std::int8_t> stored = result.values.mutable_values<std::int8_t>();
  for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
    // Rounding two weights can add one to their sum.
    float scale =
        use.sums_pairs ? largest_pair_sum(weights, layout, channel) / (kMaxRunSum - 1) : 0;
    for (std::int64_t step = 0; step < layout.length(); ++step) {
      scale = std::max(scale, std::abs(real[layout.offset(channel, step)]) / INT8_MAX);
    }
    scale = std::max(scale, kSmallestScale);
    result.scales.mutable_values<float>()[channel] = scale;
    for (std::int64_t step = 0; step < layout.length(); ++step) {
      const std::int64_t at = layout.offset(channel, step);
      stored[at] = static_cast<std::int8_t>(std::nearbyint(real[at] / scale));
    }
  }
  return result;
}

}  // namespace ingot
