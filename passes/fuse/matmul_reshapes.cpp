// Gemm takes only matrices, so exporters flatten its data and restore the result. FusedMatMul takes
// any rank.
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/row_quantization.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

Pattern reshape_of(const Pattern& x) {
  const auto reshapes = [](const Node& node) { return node.op().has(Trait::Reshapes); };
  return node_where(reshapes, x) | node_where(reshapes, node_where(reshapes, x));
}

bool scales_last_axis(const Node& node) {
  const auto* op = node.op().as<FusedRowQuantization>();
  return op != nullptr && op->dynamic && op->axis == -1;
}

struct UnwrapMatMul {
  Capture x, codes, rows, product;
  Pattern pattern() const {
    return reshape_of(op_starting<FusedMatMul>(reshape_of(x) |
                                               node_where(quantizes, reshape_of(x)).as(codes) |
                                               node_where(scales_last_axis, reshape_of(x)).as(rows))
                          .as(product));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.node(product);
    Dims shape = match[x]->type.shape.value_or(Dims());
    const std::optional<Dims>& data = node.input(0)->type.shape;
    const std::optional<Dims>& result = match[product]->type.shape;
    if (shape.empty() || !data || !result || shape.back() != data->back()) return decline();
    const auto& layer = match.op<FusedMatMul>(product);
    // An operand may have widened the result.
    if (result->back() != node.input(FusedMatMul::kWeights)->type.shape->at(layer.channel_axis()))
      return decline();
    shape.back() = result->back();
    if (shape != match.root().output()->type.shape) return decline();
    std::vector<Value*> inputs = node.inputs();
    inputs[0] = match[x];
    if (match[codes] != nullptr)
      inputs[0] = add_quantize(patch, match[x], *quantization_of(match.node(codes)));
    const Value* old_scales = nullptr;
    if (match[rows] != nullptr) {
      const Node& quantizer = match.node(rows);
      std::vector<Value*> sources = quantizer.inputs();
      sources[0] = match[x];
      inputs[0] = patch.add_helper(quantizer.op(), sources, &quantizer, quantizer.output_count());
      old_scales = quantizer.output(FusedRowQuantization::kScales);
    }
    for (std::size_t slot = FusedMatMul::kFirstOperand; slot < inputs.size(); ++slot) {
      Value*& operand = inputs[slot];
      if (operand == old_scales) {
        operand = inputs[0]->producer()->output(FusedRowQuantization::kScales);
      } else if (rank_of(operand) != 1 || operand->type.shape->back() != shape.back()) {
        return decline();
      }
    }
    return patch.add(node.op(), inputs);
  }
};

}  // namespace

Pass unwrap_matmuls() {
  return rewrite_pass<UnwrapMatMul>("matmul-reshapes",
                                    "Removes the reshapes around a matrix product with weights.");
}

}  // namespace ingot
