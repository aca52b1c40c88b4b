// Brings what other quantizers write into the one form that the int8 passes read: an f32 operator
// between DequantizeLinear and QuantizeLinear.
#include <cmath>
#include <utility>

#include "ir/convert.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/quantization/integer_sums.h"
#include "ir/ops/shape/transpose.h"
#include "ir/strided_copy.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {
namespace {

/// Whether the int8 nodes can take the operator over. Any other keeps its own exact kernel.
bool has_plain_parameters(const Node& node) {
  const Operands in = node.operands();
  for (std::size_t slot = 1; slot < in.size(); ++slot) {
    if (in.has(slot) && in.constant(slot) == nullptr) return false;
  }
  const auto is_plain_scale = [&](std::size_t slot) {
    const std::optional<double> scale = in.scalar(slot);
    return scale && *scale > 0 && std::isnormal(static_cast<float>(*scale));
  };
  return is_plain_scale(kQLinearDataScale) && is_plain_scale(kQLinearOutputScale) &&
         in.scalar(kQLinearSlots.data_zero_point) && kBytes.contains(in.element(0)) &&
         kBytes.contains(in.element(kQLinearSlots.weights)) &&
         kBytes.contains(node.output()->type.element);
}

/// Replaces a QLinear node with `product` on real values.
Value* expand(const Node& node, const Operator& product, std::int64_t channel_axis, Patch& patch) {
  const auto given = [&](std::size_t slot) { return *node.input(slot)->constant(); };
  const auto scale = [&](std::size_t slot) { return convert(given(slot), ElementType::F32); };
  const auto single = [&](const Tensor& tensor) { return patch.constant(tensor.reshaped({})); };
  const Extents channels{given(kQLinearSlots.weights).shape()[channel_axis]};
  const auto each = [&](const Tensor& tensor) {
    return broadcasted(tensor.reshaped({tensor.size()}), channels);
  };

  const Tensor weights_scale = each(scale(kQLinearWeightsScale));
  std::vector inputs{
      patch.add_helper(DequantizeLinear{}, {node.input(0), single(scale(kQLinearDataScale)),
                                            single(given(kQLinearSlots.data_zero_point))}),
      patch.add_helper(DequantizeLinear{.axis = channel_axis},
                       {node.input(kQLinearSlots.weights), patch.constant(weights_scale),
                        patch.constant(each(given(kQLinearSlots.weights_zero_point)))})};
  if (node.input(kQLinearBias) != nullptr) {
    std::vector<double> bias = to_vector<double>(each(given(kQLinearBias)));
    const auto data_scale = to_scalar<double>(given(kQLinearDataScale));
    for (std::size_t i = 0; i < bias.size(); ++i)
      bias[i] *= data_scale * weights_scale.values<float>()[i];
    inputs.push_back(patch.constant(to_f32_vector(bias)));
  }
  return patch.add(QuantizeLinear{},
                   {patch.add(product, inputs), single(scale(kQLinearOutputScale)),
                    single(given(kQLinearOutputZeroPoint))});
}

struct ExpandQLinear {
  Capture x, x_scale, x_zero_point, weights;
  Pattern pattern() const {
    return op_starting<QLinearConv, QLinearMatMul>(x, x_scale, x_zero_point, constant(weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.root();
    if (!has_plain_parameters(node) || !match[x]->type.shape) {
      return decline(
          "it needs 8-bit integers of known rank, and constant scales that serve all rows");
    }
    if (const auto* convolution = node.op().as<QLinearConv>())
      return expand(node, convolution->conv, 0, patch);
    if (match[weights]->constant()->rank() != 2) return decline("its weights are not one matrix");
    return expand(node, MatMul{}, 1, patch);
  }
};

/// Exports of quantization-aware training transpose a linear layer's weights after dequantizing.
struct TransposeStoredWeights {
  Capture weights, real;
  Pattern pattern() const {
    return op<Transpose>(op_starting<DequantizeLinear>(constant(weights)).as(real));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Tensor& stored = *match[weights]->constant();
    const Permutation order = match.root().op().as<Transpose>()->permutation(stored.rank());
    DequantizeLinear dequantize = match.op<DequantizeLinear>(real);
    const std::int64_t block_size = std::exchange(dequantize.block_size, 0);
    dequantize = *dequantize.permuted(order)->as<DequantizeLinear>();
    dequantize.block_size = block_size;
    // Scales and zero points in blocks have the codes' axes.
    std::vector<Value*> inputs = match.node(real).inputs();
    for (Value*& input : std::span(inputs).first(block_size > 0 ? inputs.size() : 1)) {
      if (input == nullptr) continue;
      const Tensor* values = input->constant();
      if (values == nullptr || values->rank() != stored.rank()) return decline();
      input = patch.constant(transposed(*values, order));
    }
    return patch.add(dequantize, inputs);
  }
};

}  // namespace

Pass expand_quantized_operators() {
  return rewrite_pass<ExpandQLinear, TransposeStoredWeights>(
      "expand-qlinear",
      "Rewrites QLinearConv, QLinearMatMul and transposed quantized weights so that they can "
      "fuse.");
}

}  // namespace ingot
