#include "compare/token_scores.h"

#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/softmax.h"

namespace ingot {
namespace {

/// Weights may be transposed or dequantized on their way.
bool holds_weights(const Value* value) {
  const Node* node = value != nullptr ? value->producer() : nullptr;
  return node != nullptr ? holds_weights(node->input(0))
                         : value != nullptr && value->constant() != nullptr;
}

template <class Op>
bool normalizes_last_axis(const Operator& op) {
  const Op* softmax = op.as<Op>();
  return softmax != nullptr && (softmax->axis == -1 || softmax->axis == 2);
}

bool computes_scores(const Node* node) {
  if (node == nullptr) return false;
  const Operator& op = node->op();
  if (op.name() == "Add") {
    const bool has_bias_first = holds_weights(node->input(0));
    return (has_bias_first || holds_weights(node->input(1))) &&
           computes_scores(node->input(has_bias_first ? 1 : 0)->producer());
  }
  if (op.name() == "Identity") return computes_scores(node->input(0)->producer());
  return normalizes_last_axis<Softmax>(op) || normalizes_last_axis<LogSoftmax>(op) ||
         op.is<FusedMatMul>() || op.is<FusedWeightsOnlyMatMul>() ||
         (op.is<MatMul>() && holds_weights(node->input(1)));
}

}  // namespace

bool holds_token_scores(const GraphOutput& output) {
  const std::optional<Dims>& shape = output.value->type.shape;
  return (!shape || shape->size() == 3) &&
         (mentions(output.name, "logit") || computes_scores(output.value->producer()));
}

}  // namespace ingot
