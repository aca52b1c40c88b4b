// Folds a scale and shift per channel into the weights and bias of the layer before it.
#include <cmath>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "passes/rewrite/channel_affine.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

constexpr std::size_t kWeights = 1;
constexpr std::size_t kBias = 2;

/// New weights, since other nodes may share the old ones. Null if a product overflows.
Value* scaled_weights(Value* weights, std::int64_t axis, const ChannelAffine& affine,
                      Patch& patch) {
  if (affine.only_shifts()) return weights;
  Tensor scaled = weights->constant()->clone();
  const AxisSplit split(scaled.shape(), axis);
  float* weight = scaled.mutable_values<float>().data();
  for (std::int64_t row = 0; row < split.outer * split.size; ++row) {
    for (std::int64_t i = 0; i < split.inner; ++i, ++weight) {
      *weight = static_cast<float>(*weight * affine.scale[row % split.size]);
      if (!std::isfinite(*weight)) return nullptr;
    }
  }
  Value* value = patch.constant(scaled);
  value->origin.tensor = weights->origin.tensor;
  return value;
}

/// The layer as Conv or as Gemm, with the affine function applied to its output.
Rewrite fold_into(const Node& layer, const Node& root, Patch& patch) {
  const Type& result = layer.output()->type;
  if (!result.shape ||
      (layer.op().is<MatMul>() &&
       (result.shape->size() != 2 || layer.input(kWeights)->constant()->rank() != 2))) {
    return decline();
  }
  std::optional<ChannelAffine> affine = channel_affine(root, layer.output(), 1);
  if (!affine) return decline();

  const bool is_conv = layer.op().is<Conv>();
  Gemm gemm = layer.op().is<Gemm>() ? *layer.op().as<Gemm>() : Gemm{};
  if (Value* bias = layer.input(kBias)) {
    const Dims channels{1, (*result.shape)[1]};
    const auto values = per_channel_values(bias, channels, 1);
    if (!values) return decline("the layer's bias is not a constant per channel");
    for (std::size_t i = 0; i < values->size(); ++i) {
      affine->shift[i] += gemm.beta * (*values)[i] * affine->scale[i];
    }
  }
  for (double& factor : affine->scale) factor *= gemm.alpha;
  gemm.alpha = gemm.beta = 1;
  Value* weights =
      scaled_weights(layer.input(kWeights), is_conv || gemm.trans_b ? 0 : 1, *affine, patch);
  if (weights == nullptr) return decline("the scaled weights would not be finite");
  return patch.add(is_conv ? layer.op() : Operator(gemm),
                   {layer.input(0), weights, patch.constant(to_f32_vector(affine->shift))});
}

struct AfterLayer {
  Capture x, weights, layer;
  Pattern layer_pattern() const {
    return op_starting<Conv, Gemm, MatMul>(x, constant(weights)).as(layer);
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return fold_into(match.node(layer), match.root(), patch);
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

}  // namespace

Pass fold_batch_normalization() {
  return rewrite_pass<FoldBatchNormalization>(
      "fold-batchnorm", "Folds BatchNormalization into the Conv, Gemm or MatMul before it.");
}

Pass fold_scales_and_shifts() {
  return rewrite_pass<FoldArithmetic>(
      "fold-scale-shift",
      "Folds a constant Add, Sub, Mul or Div per channel into the Conv, Gemm or MatMul before it.");
}

}  // namespace ingot
