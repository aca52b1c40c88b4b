#include "passes/quantize/weights/moments.h"

namespace ingot {
namespace {

/// The cost grows with the square of a block's size. Beyond this, the samples are too few to tell
/// more anyway. It is 128 channels of a 3 x 3 kernel.
constexpr std::int64_t kLargestBlock = 1152;

std::int64_t taps_of(const Layer& layer) {
  return element_count(layer.weight_shape(), 2, std::ssize(layer.weight_shape()));
}

}  // namespace

bool knows_channels(const Layer& layer, const TensorStatistics& data) {
  return data.channel_axis == layer.channel_axis() &&
         std::ssize(data.channels) == layer.input_channels();
}

InputMoments channel_moments(const Layer& layer, const TensorStatistics& data) {
  InputMoments moments;
  if (layer.kind == LayerKind::Recurrent || !knows_channels(layer, data)) return moments;
  const std::int64_t depth = layer.weight_shape()[layer.weight_order().back()];
  for (std::int64_t first = 0; first < std::ssize(data.channels); first += depth) {
    for (std::int64_t step = 0; step < taps_of(layer) * depth; ++step) {
      const ChannelStatistics& channel = data.channels[first + (step % depth)];
      moments.mean.push_back(channel.mean);
      moments.variance.push_back(channel.variance());
    }
  }
  return moments;
}

std::vector<StepBlock> correlated_blocks(const Layer& layer) {
  std::vector<StepBlock> blocks;
  const bool is_dense = layer.kind == LayerKind::Product ||
                        (layer.kind == LayerKind::Convolution && layer.weight_shape()[1] > 1) ||
                        (layer.kind == LayerKind::Convolution && layer.groups() == 1);
  if (!is_dense || !layer.is_scalable()) return blocks;
  const std::int64_t taps = taps_of(layer);
  const std::int64_t depth = layer.input_channels() / layer.groups();
  const std::int64_t length = taps * depth;
  const std::int64_t count = ceil_divide(length, kLargestBlock);
  for (std::int64_t group = 0; group < layer.groups(); ++group) {
    for (std::int64_t index = 0; index < count; ++index) {
      StepBlock& block = blocks.emplace_back(group);
      // Neighbouring pixels of one channel are the most alike, so they stay together.
      for (std::int64_t at = index * length / count; at < (index + 1) * length / count; ++at) {
        block.steps.push_back((at % taps * depth) + (at / taps));
      }
    }
  }
  return blocks;
}

}  // namespace ingot
