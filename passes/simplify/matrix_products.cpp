// Lets a Gemm do the transposing and adding around a product of two matrices.
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/transpose.h"
#include "ir/strided_copy.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// Other runtimes have no Gemm for integers.
bool multiplies_matrices(const Node& node) {
  return is_any_of<MatMul, Gemm>(node) && kFloats.contains(node.output()->type.element) &&
         known_rank(node.input(0)) == 2 && known_rank(node.input(1)) == 2;
}

Gemm as_gemm(const Node& node) { return node.op().is<Gemm>() ? *node.op().as<Gemm>() : Gemm{}; }

bool is_quantized_constant(const Value* value) {
  const Node* producer = value->producer();
  return producer != nullptr && producer->op().is<DequantizeLinear>() &&
         producer->input(0)->constant() != nullptr;
}

struct AddIntoGemm {
  Capture product, addend;
  Pattern pattern() const { return node_where(multiplies_matrices).as(product) + addend; }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& layer = match.node(product);
    if (layer.input(2) != nullptr || match[addend] == match[product] ||
        !broadcast_keeps_shape(match[product], match[addend]->type.shape)) {
      return decline();
    }
    Gemm gemm = as_gemm(layer);
    gemm.beta = 1;
    return patch.add(gemm, {layer.input(0), layer.input(1), match[addend]});
  }
};

/// The matrix of which this one is the transpose, or null.
Value* transposed_source(const Value* matrix) {
  const Node* producer = matrix->producer();
  const auto* transpose = producer != nullptr ? producer->op().as<Transpose>() : nullptr;
  return transpose != nullptr && transpose->perm != Permutation{0, 1} ? producer->input(0)
                                                                      : nullptr;
}

struct TransposeIntoGemm {
  Pattern pattern() const { return node_where(multiplies_matrices); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    Gemm gemm = as_gemm(match.root());
    std::vector<Value*> inputs = match.root().inputs();
    if (Value* source = transposed_source(inputs[1])) {
      inputs[1] = source;
      gemm.trans_b = !gemm.trans_b;
    }
    // A layer with weights is fused only if it takes its data in rows.
    const bool has_weights = inputs[1]->constant() != nullptr || is_quantized_constant(inputs[1]);
    if (Value* source = transposed_source(inputs[0]);
        source != nullptr && (gemm.trans_a || !has_weights)) {
      inputs[0] = source;
      gemm.trans_a = !gemm.trans_a;
    }
    return inputs == match.root().inputs() ? decline() : patch.add(gemm, inputs);
  }
};

/// Folding leaves quantized weights alone, so their codes are transposed here.
struct TransposeQuantizedWeights {
  Capture weights;
  Pattern pattern() const { return op<Transpose>(result_of<DequantizeLinear>(weights)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& node = match.node(weights);
    if (!is_quantized_constant(match[weights]) || !has_few_readers(*match[weights]))
      return decline();
    std::vector<Value*> inputs = node.inputs();
    const Permutation order =
        match.root().op().as<Transpose>()->permutation(inputs[0]->constant()->rank());
    const std::optional<Operator> permuted = node.op().permuted(order);
    if (!permuted) return decline();
    inputs[0] = patch.constant(transposed(*inputs[0]->constant(), order));
    return patch.add(*permuted, inputs);
  }
};

}  // namespace

Pass simplify_matrix_products() {
  return rewrite_pass<TransposeQuantizedWeights, TransposeIntoGemm, AddIntoGemm>(
      "matrix-products",
      "Takes a Transpose or an Add into Gemm, and transposes quantized weights ahead of time.");
}

}  // namespace ingot
