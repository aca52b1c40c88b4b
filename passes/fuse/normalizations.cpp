// Joins a LayerNormalization or RMSNormalization with the residual Add before it, where no layer
// took that, and with the quantization after it.
#include "ir/ops/fused/normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

using Slots = FusedLayerNormalization;

/// Whether the fast kernel applies: f32, with a scale and bias that span just the normalized axes.
template <bool Centers>
bool is_fusable(const Node& node) {
  const auto* op = node.op().as<TrailingNormalization<Centers>>();
  if (op == nullptr || node.output_count() != 1 || !node.output()->type.shape) return false;
  const Dims& shape = *node.output()->type.shape;
  const Dims row(shape.begin() + normalize_axis(op->axis, std::ssize(shape)), shape.end());
  return std::ranges::all_of(node.inputs(), [&](const Value* input) {
    if (input == nullptr) return true;
    if (input->type.element != ElementType::F32) return false;
    return input == node.input(0) ||
           (input->type.shape && std::ranges::equal(*input->type.shape, row, std::not_fn(differ)));
  });
}

template <bool Centers>
FusedNormalization<Centers> fused_form(const Node& node) {
  if (const auto* fused = node.op().as<FusedNormalization<Centers>>()) return *fused;
  const auto& op = *node.op().as<TrailingNormalization<Centers>>();
  return {op.axis, op.epsilon};
}

template <bool Centers>
struct QuantizeNormalized {
  Capture normalized;
  Pattern pattern() const {
    return node_where(quantizes, node_where(is_fusable<Centers>).as(normalized));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    FusedNormalization<Centers> fused = fused_form<Centers>(match.node(normalized));
    fused.epilogue.output = quantization_of(match.root());
    return patch.add(fused, match.node(normalized).inputs());
  }
};

template <bool Centers>
struct AddBeforeNormalization {
  Capture x, residual, sum;
  Pattern pattern() const {
    const auto lacks_residual = [](const Node& node) {
      return is_fusable<Centers>(node) || (node.op().is<FusedNormalization<Centers>>() &&
                                           node.input(Slots::kResidual) == nullptr);
    };
    return node_where(lacks_residual, (x + residual).as(sum));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    std::vector<Value*> inputs = match.root().inputs();
    if (std::ranges::count(inputs, match[sum]) > 1) return decline();
    inputs.resize(std::max(inputs.size(), Slots::kFirstOperand));
    inputs[Slots::kData] = match[x];
    inputs[Slots::kResidual] = match[residual];
    const bool yields_sum = match[sum]->sole_reader() == nullptr;
    Value* result = patch.add(fused_form<Centers>(match.root()), inputs, yields_sum ? 2 : 1);
    if (yields_sum) {
      Value* fresh_sum = result->producer()->output(1);
      fresh_sum->origin = match[sum]->origin;
      patch.replace(match[sum], fresh_sum);
    }
    return result;
  }
};

void fuse_all(Graph& graph, PassRecord& record) {
  apply_rules({make_rule<QuantizeNormalized<true>>(), make_rule<QuantizeNormalized<false>>()},
              graph, record);
  apply_rules(
      {make_rule<AddBeforeNormalization<true>>(), make_rule<AddBeforeNormalization<false>>()},
      graph, record);
}

}  // namespace

Pass fuse_normalizations() {
  return {"fuse-normalizations",
          "Fuses LayerNorm and RMSNorm with a residual add before and a quantization after.",
          fuse_all};
}

}  // namespace ingot
