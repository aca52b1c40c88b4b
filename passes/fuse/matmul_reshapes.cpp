// Gemm takes only matrices, so exporters flatten its data and restore the result. FusedMatMul takes
// any rank.
#include "ir/ops/fused/layers.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

Pattern reshaped(const Pattern& x) {
  const auto reshapes = [](const Node& node) { return node.op().has(Trait::Reshapes); };
  return node_where(reshapes, x) | node_where(reshapes, node_where(reshapes, x));
}

struct UnwrapMatMul {
  Capture x, codes, product;
  Pattern pattern() const {
    return reshaped(
        op_starting<FusedMatMul>(reshaped(x) | node_where(quantizes, reshaped(x)).as(codes))
            .as(product));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.node(product);
    Dims shape = match[x]->type.shape.value_or(Dims());
    const std::optional<Dims>& data = node.input(0)->type.shape;
    const std::optional<Dims>& result = match[product]->type.shape;
    if (shape.empty() || !data || !result || shape.back() != data->back() ||
        match.op<FusedMatMul>(product).epilogue.operand_count() > 0) {
      return decline();
    }
    shape.back() = result->back();
    if (shape != match.root().output()->type.shape) return decline();
    std::vector<Value*> inputs = node.inputs();
    inputs[0] = match[codes] != nullptr
                    ? add_quantize(patch, match[x], *quantization_of(match.node(codes)))
                    : match[x];
    return patch.add(node.op(), inputs);
  }
};

}  // namespace

Pass unwrap_matmuls() {
  return rewrite_pass<UnwrapMatMul>("matmul-reshapes",
                                    "Removes the reshapes around a matrix product with weights.");
}

}  // namespace ingot
