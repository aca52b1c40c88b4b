// FusedAttention has a batch and heads. Attention with more leading axes, or with none, becomes one
// stack of matrices.
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/fuse/attention/scores.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

class Stacker {
 public:
  Stacker(Value* queries, Patch& patch) : queries_(queries), patch_(patch) {}

  /// Whether the value certainly broadcasts to the queries' leading axes.
  bool takes(const Value* value) const {
    if (rank_of(value) < 0 || rank_of(value) > rank_of(queries_)) return false;
    const std::span own = leading_dims(value);
    return std::ranges::equal(
        own, leading_dims(queries_).last(own.size()),
        [](const Dim& size, const Dim& all) { return size == 1 || size == all; });
  }

  Value* stacked(Value* matrices) const {
    Value* count = patch_.add_helper(ReduceProd{}, {leading_sizes()});
    if (!std::ranges::equal(leading_dims(matrices), leading_dims(queries_))) {
      Value* all = patch_.add_helper(
          Concat{}, {leading_sizes(), patch_.constant(Tensor::vector(Extents{1, 1}))});
      matrices = patch_.add_helper(Expand{}, {matrices, all});
    }
    return reshaped(matrices, count);
  }
  Value* unstacked(Value* stack) const { return reshaped(stack, leading_sizes()); }

 private:
  Value* leading_sizes() const { return patch_.add_helper(Shape{0, -2}, {queries_}); }
  Value* reshaped(Value* matrices, Value* leading) const {
    Value* shape = patch_.add_helper(Concat{}, {leading, patch_.add_helper(Shape{-2}, {matrices})});
    return patch_.add_helper(Reshape{.allowzero = true}, {matrices, shape});
  }

  Value* queries_;
  Patch& patch_;
};

Value* add_for_stacks(const Node& node, const std::vector<Value*>& inputs, Patch& patch) {
  const auto* gemm = node.op().as<Gemm>();
  if (gemm == nullptr)
    return patch.add_helper(node.op().is<Softmax>() ? Softmax{.axis = -1} : node.op(), inputs,
                            &node);
  Value* keys = gemm->trans_b ? patch.add_helper(Transpose{{0, 2, 1}}, {inputs[1]}) : inputs[1];
  return patch.add_helper(Mul{}, {patch.add_helper(MatMul{}, {inputs[0], keys}, &node),
                                  patch.constant(Tensor::scalar(gemm->alpha))});
}

struct StackMatrices {
  Capture weights, values;
  Pattern pattern() const { return op<MatMul>(weights, values); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::int64_t rank = rank_of(match[weights]);
    const std::optional<ScorePath> path =
        rank == 3 || rank == 4 ? std::nullopt : find_score_path(match[weights]);
    if (!path || rank_of(match[values]) != rank) return decline();
    std::vector<Node*> nodes = path->nodes;
    nodes.push_back(&match.root());
    const Stacker stacker(nodes.front()->input(0), patch);
    const auto fits = [&](const Node* node) {
      return !node->op().has(Trait::Reshapes) &&
             std::ranges::all_of(node->inputs(),
                                 [&](const Value* in) { return stacker.takes(in); });
    };
    if (!std::ranges::all_of(nodes, fits)) return decline();
    patch.cover({nodes.rbegin(), nodes.rend()});
    std::map<const Value*, Value*> copies;
    for (const Node* node : nodes) {
      std::vector<Value*> inputs = node->inputs();
      for (Value*& input : inputs) {
        if (copies.contains(input)) {
          input = copies.at(input);
        } else if (is_any_of<MatMul, Gemm>(*node) || rank_of(input) > 2) {
          input = stacker.stacked(input);
        }
      }
      copies[node->output()] = add_for_stacks(*node, inputs, patch);
    }
    return stacker.unstacked(copies.at(match.root().output()));
  }
};

}  // namespace

Pass stack_attention() {
  return rewrite_pass<StackMatrices>(
      "attention-rank", "Gives attention of rank 2, or above 4, the rank at which it can fuse.");
}

}  // namespace ingot
