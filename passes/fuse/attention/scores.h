// Finds the nodes between attention's two matrix products.
#pragma once

#include "ir/graph.h"
#include "ir/ops/fused/attention.h"

namespace ingot {

/// The way from Q K^T to the weights of the values.
struct ScorePath {
  /// In order, starting with the MatMul, or at rank 2 perhaps a Gemm.
  std::vector<Node*> nodes;
  /// Has its scale, steps and flags, but no layouts.
  FusedAttention op;
  /// For each step that takes one, the operand and the scores that it meets.
  std::vector<std::pair<Value*, const Value*>> operands;
  /// The same for `op.hides_rows`. A whole path has it as its last operand too.
  std::optional<std::pair<Value*, const Value*>> hidden_rows;
};

std::optional<ScorePath> find_score_path(const Value* weights);

/// The sizes ahead of the last two, for a value of known rank.
std::span<const Dim> leading_dims(const Value* value);

/// For a Mul or Div by one constant that keeps the rank, the other input and its factor.
std::optional<std::pair<Value*, double>> as_scaling(const Node& node);

/// Whether the value is certainly what FusedAttention's `causal` adds to scores of this shape.
bool is_causal_bias(const Value* bias, const Dims& scores);

}  // namespace ingot
