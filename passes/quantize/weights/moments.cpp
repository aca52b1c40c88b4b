#include "passes/quantize/weights/moments.h"

namespace ingot {
namespace {

/// The cost grows with the square of a block's size. Beyond this, the samples are too few to tell
/// more anyway. It is 128 channels of a 3 x 3 kernel.
constexpr std::int64_t kLargestBlock = 1152;

/// A recurrent layer's directions count as taps.
std::int64_t taps_of(const Layer& layer) {
  const Permutation order = layer.weight_order();
  return element_count(permute(layer.weight_shape(), order), 1, std::ssize(order) - 1);
}

}  // namespace

bool knows_channels(const Layer& layer, const TensorStatistics& data) {
  if (data.channel_axis != layer.channel_axis() ||
      std::ssize(data.channels) != layer.input_channels()) {
    return false;
  }
  // Rows of padding, at -10000 or so, would make the figures their own.
  double power = 0;
  for (const ChannelStatistics& channel : data.channels) power += channel.mean_square;
  const double width = double{data.typical_row.high} - data.typical_row.low;
  return width == 0 || power / static_cast<double>(data.channels.size()) < 4 * width * width;
}

InputMoments channel_moments(const Layer& layer, const TensorStatistics& data) {
  InputMoments moments;
  if (!knows_channels(layer, data)) return moments;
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
  if (layer.kind == LayerKind::Table || layer.kind == LayerKind::TransposedConvolution ||
      (layer.groups() > 1 && layer.weight_shape()[1] == 1) ||
      layer.weights()->sole_reader() == nullptr) {
    return blocks;
  }
  const std::int64_t taps = taps_of(layer);
  const std::int64_t depth = layer.input_channels() / layer.groups();
  const std::int64_t length = taps * depth;
  // Each direction of a recurrent layer is a sum of its own.
  const bool is_recurrent = layer.kind == LayerKind::Recurrent;
  const std::int64_t count =
      is_recurrent ? taps * ceil_divide(depth, kLargestBlock) : ceil_divide(length, kLargestBlock);
  for (std::int64_t group = 0; group < layer.groups(); ++group) {
    for (std::int64_t index = 0; index < count; ++index) {
      StepBlock& block = blocks.emplace_back(group);
      // Neighbouring pixels of one channel are the most alike, so they stay together.
      for (std::int64_t at = index * length / count; at < (index + 1) * length / count; ++at) {
        block.steps.push_back(is_recurrent ? at : (at % taps * depth) + (at / taps));
      }
    }
  }
  return blocks;
}

}  // namespace ingot
