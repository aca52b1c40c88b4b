#include "ir/int16.h"

#include <cmath>
#include <numeric>

#include "ir/convert.h"

namespace ingot {
namespace {

/// What one step of a channel's codes is worth. Its weights are [depth, taps].
float weight_step(std::span<const float> weights, std::int64_t taps) {
  std::vector<double> squares(taps);
  double longest = 0;
  float largest = 0;
  for (; !weights.empty(); std::ranges::fill(squares, 0)) {
    const auto block = weights.first(std::min<std::size_t>(weights.size(), kInt16Block * taps));
    for (auto weight = block.begin(); weight != block.end();) {
      for (double& sum : squares) {
        sum += double{*weight} * *weight;
        largest = std::max(largest, std::abs(*weight++));
      }
    }
    longest = std::max(longest, std::ranges::max(squares));
    weights = weights.subspan(block.size());
  }
  const double step =
      std::max(std::sqrt(longest) / kInt16WeightLength, double{largest} / INT16_MAX);
  return std::max(static_cast<float>(step), std::numeric_limits<float>::min());
}

}  // namespace

void round_row_to_int16(std::span<double> row) {
  while (!row.empty()) {
    const std::span<double> block = row.first(std::min<std::size_t>(row.size(), kInt16Block));
    row = row.subspan(block.size());
    const double length =
        std::sqrt(std::inner_product(block.begin(), block.end(), block.begin(), 0.0));
    if (!(length >= kInt16LeastScaled && length <= kInt16MostScaled)) continue;
    const double step = length / kInt16DataLength;
    for (double& value : block) value = std::nearbyint(value / step) * step;
  }
}

Int16Weights to_int16_weights(const Tensor& weights) {
  // Adding this rounds to the nearest whole number, and is much faster than a call.
  constexpr double kRounder = 0x1.8p52;
  const std::int64_t channels = weights.shape()[0];
  const std::int64_t length = element_count(weights.shape(), 1, weights.rank());
  Int16Weights result{Tensor::uninitialized(ElementType::I16, weights.shape()),
                      Tensor::uninitialized(ElementType::F32, {channels})};
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    const auto own = weights.values<float>().subspan(channel * length, length);
    const float step = weight_step(own, element_count(weights.shape(), 2, weights.rank()));
    result.scales.mutable_values<float>()[channel] = step;
    std::ranges::transform(
        own, result.codes.mutable_values<std::int16_t>().begin() + (channel * length),
        [inverse = 1.0 / step](float weight) {
          return static_cast<std::int16_t>(((weight * inverse) + kRounder) - kRounder);
        });
  }
  return result;
}

Tensor real_weights(const Tensor& weights, const Tensor* scales, std::int64_t channel_axis) {
  if (weights.type() != ElementType::I16) return convert(weights, ElementType::F32);
  Tensor real = Tensor::uninitialized(ElementType::F32, weights.shape());
  const AxisSplit split(weights.shape(), channel_axis);
  const std::int16_t* code = weights.values<std::int16_t>().data();
  float* value = real.mutable_values<float>().data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (const float scale : scales->values<float>()) {
      for (std::int64_t i = 0; i < split.inner; ++i) *value++ = static_cast<float>(*code++) * scale;
    }
  }
  return real;
}

}  // namespace ingot
