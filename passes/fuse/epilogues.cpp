// Appends a bias, residual adds, multiplications and activations, in any order, to the node that
// produces their input.
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {
namespace {

bool is_activation(const Node& node) { return node.op().activation(node.operands()).has_value(); }

EpilogueStep activation_step(const Node& node) {
  return {.activation = *node.op().activation(node.operands())};
}

/// oneDNN's pooling would lose its fast kernel to a step.
bool takes_steps(const Node& node) {
  // oneDNN takes 32 steps at most. An epilogue without end would also be copied at every step.
  constexpr std::size_t kMaxSteps = 24;
  if (!has_open_epilogue(node) || node.op().is<FusedPool>()) return false;
  if (const auto* conv = node.op().as<FusedConv>()) return conv->epilogue.steps.size() < kMaxSteps;
  if (const auto* product = node.op().as<FusedMatMul>())
    return product->epilogue.steps.size() < kMaxSteps;
  return node.op().as<FusedElementwise>()->epilogue.steps.size() < kMaxSteps;
}

/// Whether the operand is likely to enlarge the value, which no fast kernel's epilogue can do. If
/// dynamic sizes do so unforeseen, the result is still right.
bool enlarges(const Value* operand, const Value* value) {
  const std::optional<Dims>& own = value->type.shape;
  const std::optional<Dims>& other = operand->type.shape;
  if (!own || !other || other->size() > own->size()) return true;
  return !std::equal(other->rbegin(), other->rend(), own->rbegin(),
                     [](const Dim& theirs, const Dim& ours) { return ours != 1 || theirs == 1; });
}

/// An Add or Mul of `value` and another operand, which is read as u8 if it was quantized.
struct Arithmetic {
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

struct FuseActivation {
  Capture producer;
  Pattern pattern() const {
    return node_where(is_activation, node_where(takes_steps).as(producer));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return extend_epilogue(patch, match.node(producer), {{activation_step(match.root())}});
  }
};

struct FuseArithmetic : Arithmetic {
  Capture producer;
  Pattern pattern() const { return combining(node_where(takes_steps).as(producer)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    // The driver allows a patch to read its match, but here the producer would run twice.
    if (match[operand] == match[producer]) return decline();
    if (enlarges(match[operand], match[producer]))
      return decline("the operand may enlarge the result");
    return extend_epilogue(patch, match.node(producer), {{step(match)}}, match[operand]);
  }
};

struct SweepQuantizedArithmetic : Arithmetic {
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
        FusedElementwise{quantization_of(match.node(real_x)), {{activation_step(match.root())}}},
        {match[x]});
  }
};

}  // namespace

Pass fuse_epilogues() {
  return rewrite_pass<FuseBias<FusedConv>, FuseBias<FusedMatMul>, FuseActivation, FuseArithmetic>(
      "fuse-epilogues",
      "Fuses a bias, residual adds, multiplications and activations, in any order, into a layer.");
}

Pass start_elementwise_sweeps() {
  return rewrite_pass<SweepQuantizedArithmetic, SweepQuantizedActivation>(
      "int8-elementwise", "Runs Add, Mul and activations on quantized data in one sweep.");
}

}  // namespace ingot
