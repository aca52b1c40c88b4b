#include "passes/quantize/bias_correction.h"

#include <cmath>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/linear/matmul.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {

void correct_bias(Graph& graph, Node& layer, const QuantizedWeights& quantized,
                  const WeightUse& use, const std::vector<double>& input_means) {
  constexpr std::size_t kBias = 2;
  const auto* conv = layer.op().as<Conv>();
  const auto* gemm = layer.op().as<Gemm>();
  Value* const old_bias = layer.input(kBias);
  if (old_bias == nullptr || (conv == nullptr && (gemm == nullptr || gemm->beta == 0))) return;
  const Tensor& weights = *layer.input(1)->constant();
  const WeightLayout layout = use.layout(weights.shape());
  const std::int64_t groups = conv != nullptr ? conv->group : 1;
  std::optional<std::vector<double>> bias = per_channel_values(old_bias, {1, layout.channels}, 1);
  if (!bias || std::ssize(input_means) != layout.depth * groups) return;

  const std::span<const float> real = weights.values<float>();
  const std::span<const std::int8_t> stored = quantized.values.values<std::int8_t>();
  for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
    const double scale = quantized.scales.values<float>()[channel];
    const double* means = &input_means[channel / (layout.channels / groups) * layout.depth];
    double shift = 0;
    for (std::int64_t step = 0; step < layout.length(); ++step) {
      const std::int64_t at = layout.offset(channel, step);
      shift += ((stored[at] * scale) - real[at]) * means[step % layout.depth];
    }
    if (!std::isfinite(shift)) return;
    (*bias)[channel] -= gemm != nullptr ? shift * gemm->alpha / gemm->beta : shift;
  }
  graph.set_input(layer, kBias, graph.add_constant(to_f32_vector(*bias), old_bias->origin.tensor));
  graph.erase_if_unread(old_bias);
}

}  // namespace ingot
