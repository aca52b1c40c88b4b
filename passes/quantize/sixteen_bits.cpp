#include "passes/quantize/sixteen_bits.h"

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

/// Features in very different units, such as a table's, show in weights of very different sizes.
/// With one scale for a row, the small ones would be lost.
bool has_uneven_features(const Layer& layer) {
  constexpr double kMostRatio = 64;
  const Tensor weights = transposed(*layer.weights()->constant(), layer.weight_order());
  std::vector<double> squares(layer.input_channels());
  for (std::size_t at = 0; const float weight : weights.values<float>()) {
    squares[at++ % squares.size()] += double{weight} * weight;
  }
  std::erase(squares, 0.0);
  return !squares.empty() &&
         std::ranges::max(squares) > kMostRatio * kMostRatio * std::ranges::min(squares);
}

}  // namespace

std::optional<std::string> obstacle_to_sixteen_bits(const Layer& layer, QuantizeMode mode) {
  // With fewer, scaling the data takes as long as the shorter products save.
  constexpr std::int64_t kLeastChannels = 16;
  if (layer.kind == LayerKind::Table) return std::nullopt;
  if (layer.kind == LayerKind::TransposedConvolution) return "it is a transposed convolution";
  if (layer.kind == LayerKind::Convolution) {
    if (layer.groups() > 1) return "it has groups";
    if (layer.weight_shape().size() > 4) return "it has more than two spatial axes";
    if (std::min(layer.input_channels(), layer.output_channels()) < kLeastChannels) {
      return "it has too few channels to gain";
    }
  }
  const bool scales_rows = mode == QuantizeMode::Int16 || layer.kind == LayerKind::Recurrent;
  if (scales_rows && reads_raw_input(layer) && has_uneven_features(layer)) {
    return "its weights show that the model's input has features of very different sizes";
  }
  return std::nullopt;
}

SixteenBits sixteen_bits_of(const QuantizationPlan& plan) {
  SixteenBits choice{.kept = plan.excluded};
  for (const LayerPlan& layer : plan.layers) {
    if (layer.has_sixteen_bits) choice.layers.insert(layer.name);
    if (!layer.is_quantized()) choice.kept.insert(layer.name);
    choice.is_bf16 = choice.is_bf16 || layer.arithmetic == Arithmetic::Bf16;
    choice.has_attention = choice.has_attention || layer.is_fast();
  }
  return choice;
}

}  // namespace ingot
