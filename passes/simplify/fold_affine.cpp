// Folds a scale and shift per channel into the weights and bias of the layer before or after it.
#include <cmath>
#include <utility>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "passes/rewrite/channel_affine.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

constexpr std::size_t kWeights = 1;
constexpr std::size_t kBiasInput = 2;

/// Weights below this size may be copied for any number of layers that share them.
constexpr std::int64_t kSmallWeights = 16384;

/// A convolution or a product of matrices, with constant f32 weights.
struct AffineLayer {
  Operator op;  ///< A product is a Gemm whose alpha and beta have gone into `gain` and `bias`.
  Value* weights;
  WeightChannels channels;
  double gain = 1;
  std::vector<double> bias;
};

std::optional<AffineLayer> as_layer(const Node& node) {
  const std::optional<Dims>& shape = node.output()->type.shape;
  AffineLayer layer{node.op(), node.input(kWeights), {node.op().is<Conv>()}};
  if (!shape || !known_rank(node.input(0)) || layer.weights->type.element != ElementType::F32) {
    return std::nullopt;
  }
  double beta = 1;
  if (const auto* conv = node.op().as<Conv>()) {
    layer.channels.group = conv->group;
  } else if (const auto* spread = node.op().as<ConvTranspose>()) {
    layer.channels.group = spread->group;
  } else {
    if (shape->size() != 2 || layer.weights->constant()->rank() != 2) return std::nullopt;
    Gemm gemm = node.op().is<Gemm>() ? *node.op().as<Gemm>() : Gemm{};
    layer.gain = std::exchange(gemm.alpha, 1);
    beta = std::exchange(gemm.beta, 1);
    layer.channels.lists_outputs = gemm.trans_b;
    layer.op = gemm;
  }
  layer.bias.resize((*shape)[1].number());
  if (node.input(kBiasInput) == nullptr || beta == 0) return layer;
  const auto values = per_channel_values(node.input(kBiasInput), {1, (*shape)[1]}, 1);
  if (!values) return std::nullopt;
  std::ranges::transform(*values, layer.bias.begin(), [&](double value) { return beta * value; });
  return layer;
}

/// The layer on `x`, with each weight multiplied by its input's or its output's scale.
Rewrite add_scaled(const AffineLayer& layer, Value* x, const ChannelAffine& affine, bool by_input,
                   Patch& patch) {
  Value* weights = layer.weights;
  if (!affine.only_shifts() || layer.gain != 1) {
    if (!has_few_readers(*weights) && weights->constant()->size() > kSmallWeights) {
      return decline("many layers share the weights");
    }
    const Tensor scaled =
        layer.channels.scaled(*weights->constant(), affine.scale, by_input, layer.gain);
    const std::span<const float> values = scaled.values<float>();
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      return decline("the scaled weights would not be finite");
    }
    weights = patch.constant(scaled);
    weights->origin.tensor = layer.weights->origin.tensor;
  }
  return patch.add(layer.op, {x, weights, patch.constant(to_f32_vector(layer.bias))});
}

struct AfterLayer {
  Capture x, weights, result;
  Pattern layer_pattern() const {
    return op_starting<Conv, ConvTranspose, Gemm, MatMul>(x, constant(weights)).as(result);
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<ChannelAffine> affine = channel_affine(match.root(), match[result], 1);
    if (!affine) return decline();
    std::optional<AffineLayer> layer = as_layer(match.node(result));
    if (!layer) {
      const bool has_bias = match.node(result).input(kBiasInput) != nullptr;
      return decline(has_bias ? "the layer's bias is not a constant per channel" : "");
    }
    for (std::size_t i = 0; i < layer->bias.size(); ++i) {
      layer->bias[i] = (layer->bias[i] * affine->scale[i]) + affine->shift[i];
    }
    return add_scaled(*layer, match[x], *affine, false, patch);
  }
};

struct FoldBatchNormalization : AfterLayer {
  Pattern pattern() const { return op_starting<BatchNormalization>(layer_pattern()); }
};

struct FoldArithmetic : AfterLayer {
  Capture operand;
  Pattern pattern() const {
    return op<Add, Sub, Mul, Div>(layer_pattern(), constant(operand)) |
           (constant(operand) - layer_pattern());
  }
};

/// Whether every weight meets an input element at every position, and never the zeros around them.
bool reads_no_padding(const Operator& op) {
  if (op.is<Gemm>()) return true;
  const auto* conv = op.as<Conv>();
  return conv != nullptr && !may_pad(conv->window);
}

/// Without its shift and its scales, the layer's input would lose digits to a large mean, or in
/// int8 its small channels to its large ones.
bool normalizes(const ChannelAffine& affine) {
  constexpr double kHarmless = 16;
  const auto magnitude = [](double value) { return std::abs(value); };
  const auto [least, most] = std::ranges::minmax(affine.scale, {}, magnitude);
  return std::abs(most) > kHarmless * std::abs(least) ||
         std::abs(std::ranges::max(affine.shift, {}, magnitude)) > kHarmless;
}

struct FoldIntoNextLayer {
  Capture x, operand, scaled, weights;
  Pattern pattern() const {
    const Pattern affine = op<Add, Sub, Mul, Div>(x, constant(operand)) | (constant(operand) - x) |
                           op_starting<BatchNormalization>(x);
    return op_starting<Conv, ConvTranspose, Gemm, MatMul>(affine.as(scaled), constant(weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    std::optional<AffineLayer> layer = as_layer(match.root());
    const auto affine = channel_affine(match.node(scaled), match[x], 1);
    if (!layer || !affine || affine->scale.empty() || match[scaled]->sole_reader() == nullptr)
      return decline();
    if (const auto* gemm = layer->op.as<Gemm>(); gemm != nullptr && gemm->trans_a) return decline();
    if (normalizes(*affine))
      return decline("without its scales and shifts the input would lose precision");
    if (std::ranges::any_of(affine->shift, [](double shift) { return shift != 0; })) {
      if (!reads_no_padding(layer->op)) return decline("the shift would not reach the padding");
      const std::span<const float> values = layer->weights->constant()->values<float>();
      layer->channels.for_each_run(
          layer->weights->constant()->shape(),
          [&](std::int64_t in, std::int64_t out, std::int64_t offset, std::int64_t count) {
            for (const float value : values.subspan(offset, count)) {
              layer->bias[out] += layer->gain * value * affine->shift[in];
            }
          });
    }
    return add_scaled(*layer, match[x], *affine, true, patch);
  }
};

}  // namespace

Pass fold_batch_normalization() {
  return rewrite_pass<FoldBatchNormalization>(
      "fold-batchnorm",
      "Folds BatchNormalization into the convolution or matrix product before it.");
}

Pass fold_scales_and_shifts() {
  return rewrite_pass<FoldArithmetic>("fold-scale-shift",
                                      "Folds a constant Add, Sub, Mul or Div per channel into the "
                                      "convolution or matrix product before it.");
}

Pass fold_input_scales() {
  return rewrite_pass<FoldIntoNextLayer>(
      "fold-input-scale",
      "Folds a scale or shift per channel into the convolution or matrix product after it.");
}

}  // namespace ingot
