// Groups too narrow to fill a vector are computed together, with weights of zero between them.
#pragma once

#include <cstring>

#include "ir/tensor.h"

namespace ingot::convolution {

/// Gives each map of weights [maps, own, ...] so many channels. Its own start at `first_of(map)`.
template <class FirstOf>
Tensor spread_channels(const Tensor& weights, std::int64_t channels, const FirstOf& first_of) {
  Extents shape = weights.shape();
  const std::int64_t map_bytes = static_cast<std::int64_t>(weights.byte_size()) / shape[0];
  const std::int64_t channel_bytes = map_bytes / shape[1];
  shape[1] = channels;
  Tensor spread = Tensor::zeros(weights.type(), shape);
  for (std::int64_t map = 0; map < shape[0]; ++map) {
    std::memcpy(spread.mutable_data() + (((map * channels) + first_of(map)) * channel_bytes),
                weights.data() + (map * map_bytes), map_bytes);
  }
  return spread;
}

}  // namespace ingot::convolution
