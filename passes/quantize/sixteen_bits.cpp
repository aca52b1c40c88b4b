#include "passes/quantize/sixteen_bits.h"

#include "passes/quantize/rounded_data.h"

namespace ingot {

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
  if (scales_rows && reads_uneven_features(layer)) {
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
