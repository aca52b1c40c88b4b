// Appends a bias, residual adds, multiplications and activations, in any order, to the node that
// produces their input.
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/layers.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/steps.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {
namespace {

/// An Add or Mul of `value` and another operand, which is read as u8 if it was quantized.
struct BinaryStep {
  Capture operand, real_operand;

  Pattern combining(const Pattern& value) const {
    return op<Add, Mul>(value, node_where(dequantizes, operand).as(real_operand) | operand);
  }
  EpilogueStep step(const Match& match) const {
    EpilogueStep result{match.root().op().is<Add>() ? EpilogueStep::Kind::Add
                                                    : EpilogueStep::Kind::Multiply};
    if (match[real_operand] != nullptr) result.operand = quantization_of(match.node(real_operand));
    return result;
  }
};

template <class Layer>
struct FuseBias {
  Capture layer, bias;
  Pattern pattern() const { return op_starting<Layer>().as(layer) + constant(bias); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.node(layer);
    const std::optional<Dims>& shape = match[layer]->type.shape;
    if (!shape || !match.op<Layer>(layer).epilogue.empty() || node.input(Layer::kBias) != nullptr) {
      return decline();
    }
    const std::int64_t axis = std::is_same_v<Layer, FusedConv> ? 1 : std::ssize(*shape) - 1;
    const auto values = per_channel_values(match[bias], *shape, axis);
    if (!values) return decline();
    std::vector<Value*> inputs = node.inputs();
    inputs.resize(std::max(inputs.size(), Layer::kBias + 1));
    inputs[Layer::kBias] = patch.constant(to_f32_vector(*values));
    return patch.add(node.op(), inputs);
  }
};

struct FuseQuantizedOperand : BinaryStep {
  Capture producer;
  Pattern pattern() const { return combining(node_where(takes_steps).as(producer)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (match[real_operand] == nullptr || enlarges(match[operand], match[producer]))
      return decline();
    return extend_epilogue(patch, match.node(producer), {{step(match)}}, match[operand]);
  }
};

struct SweepQuantizedArithmetic : BinaryStep {
  Capture x, real_x;
  Pattern pattern() const { return combining(node_where(dequantizes, x).as(real_x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (enlarges(match[operand], match[x])) return decline();
    return patch.add(FusedElementwise{quantization_of(match.node(real_x)), {{step(match)}}},
                     {match[x], match[operand]});
  }
};

struct SweepQuantizedActivation {
  Capture x, real_x;
  Pattern pattern() const {
    return node_where(is_activation, node_where(dequantizes, x).as(real_x));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return patch.add(
        FusedElementwise{
            quantization_of(match.node(real_x)),
            {{{.activation = *match.root().op().activation(match.root().operands())}}}},
        {match[x]});
  }
};

}  // namespace

Pass fuse_epilogues() {
  return rewrite_pass<FuseBias<FusedConv>, FuseBias<FusedMatMul>, FuseQuantizedOperand, AppendStep>(
      "fuse-epilogues",
      "Fuses a bias, residual adds, multiplications and activations, in any order, into a layer.");
}

Pass start_elementwise_sweeps() {
  return rewrite_pass<SweepQuantizedArithmetic, SweepQuantizedActivation>(
      "int8-elementwise", "Runs Add, Mul and activations on quantized data in one sweep.");
}

}  // namespace ingot
