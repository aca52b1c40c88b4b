#include "passes/quantize/rounded_data.h"

#include <cmath>
#include <numeric>

#include "ir/ops/fused/block_rounding.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// Whether some float input reaches the layer past all other layers.
bool reads_raw_input(const Layer& layer) {
  std::vector<const Value*> open{layer.data()};
  std::set<const Node*> seen;
  while (!open.empty()) {
    Node* producer = open.back()->producer();
    open.pop_back();
    if (producer == nullptr) return true;
    if (!seen.insert(producer).second || as_layer(*layer.graph, *producer)) continue;
    std::ranges::copy_if(producer->inputs(), std::back_inserter(open), is_activation_tensor);
  }
  return false;
}

/// For each channel of the data, the sum of the squares of the weights that it meets.
std::vector<double> weight_squares(const Layer& layer) {
  const Tensor weights = transposed(*layer.weights()->constant(), layer.weight_order());
  std::vector<double> squares(layer.input_channels());
  for (std::size_t at = 0; const float weight : weights.values<float>()) {
    squares[at++ % squares.size()] += double{weight} * weight;
  }
  return squares;
}

/// The SQNR that rounding the data in blocks leaves in the layer's result.
double decibels_in_blocks(const Layer& layer, const std::vector<ChannelStatistics>& channels) {
  // The largest square among a block's normal values is about this many times their mean.
  constexpr double kPeakToMean = 5;
  constexpr std::size_t kBlock = BlockRounding::kBlock;
  const std::vector<double> squares = weight_squares(layer);
  double signal = 0;
  double noise = 0;
  for (std::size_t first = 0; first < channels.size(); first += kBlock) {
    double strongest = 0;
    double power = 0;
    for (std::size_t i = first; i < first + kBlock; ++i) {
      strongest = std::max(strongest, channels[i].mean_square);
      power += channels[i].mean_square;
      signal += channels[i].variance() * squares[i];
    }
    const std::span met = std::span(squares).subspan(first, kBlock);
    noise += (strongest + (kPeakToMean * power / kBlock)) * std::reduce(met.begin(), met.end());
  }
  // A rounding error's square is a twelfth of its step's, on average.
  return 10 * std::log10(signal / noise * 12 * std::pow(BlockRounding::kLargestCode, 2));
}

}  // namespace

bool reads_uneven_features(const Layer& layer) {
  constexpr double kMostRatio = 64;
  if (!reads_raw_input(layer)) return false;
  std::vector<double> squares = weight_squares(layer);
  std::erase(squares, 0.0);
  return !squares.empty() &&
         std::ranges::max(squares) > kMostRatio * kMostRatio * std::ranges::min(squares);
}

bool bears_rounded_data(const Layer& layer, const TensorStatistics* seen, QuantizeMode mode) {
  // The weights alone leave about 20 and 40 dB, and even data 45.
  const double least_decibels = mode == QuantizeMode::WeightsInt4 ? 28 : 34;
  if (layer.input_channels() % BlockRounding::kBlock != 0) return false;
  if (seen == nullptr || std::ssize(seen->channels) != layer.input_channels())
    return !reads_uneven_features(layer);
  return decibels_in_blocks(layer, seen->channels) >= least_decibels;
}

}  // namespace ingot
