// Tells a causal mask from any other, so that attention can skip the keys that it hides.
#include <cmath>

#include "ir/ops/elementwise/where.h"
#include "ir/ops/shape/generators.h"
#include "passes/fuse/attention/scores.h"
#include "passes/rewrite/pattern.h"

namespace ingot {
namespace {

/// Whether the shape is `last` with only ones in front, and ones in place of what it lacks.
bool has_only(const Value* value, const Dims& last) {
  if (!value->type.shape) return false;
  Dims shape = *value->type.shape;
  Dims wanted = last;
  const std::size_t rank = std::max(shape.size(), wanted.size());
  shape.insert(shape.begin(), rank - shape.size(), 1);
  wanted.insert(wanted.begin(), rank - wanted.size(), 1);
  return shape == wanted;
}

Dim only_element(const Node& node, std::size_t slot) {
  const std::optional<Dims> contents = node.operands().contents(slot);
  return contents && contents->size() == 1 ? contents->front() : Dim();
}

/// The first element of an i64 tensor that counts up by one. Unknown for any other.
Dim count_start(const Value* value, int depth = 0) {
  constexpr int kMaxDepth = 6;
  const Node* node = value->producer();
  if (node == nullptr || value->type.element != ElementType::I64 || depth > kMaxDepth) return {};
  if (node->op().has(Trait::Reshapes)) return count_start(node->input(0), depth + 1);
  if (node->op().is<Range>()) return only_element(*node, 2) == 1 ? only_element(*node, 0) : Dim();
  for (std::size_t slot = 0; slot < 2 && node->op().is<Add>(); ++slot) {
    const Dim shift = only_element(*node, slot);
    if (!shift.is_unknown()) return count_start(node->input(1 - slot), depth + 1) + shift;
  }
  return {};
}

/// Whether the condition is `key <= query + keys - queries`, or else its opposite.
bool compares_positions(const Node& test, bool holds_where_seen, const Dims& matrix) {
  const bool is_less = holds_where_seen ? test.op().is<LessOrEqual>() : test.op().is<Less>();
  const bool is_more = holds_where_seen ? test.op().is<GreaterOrEqual>() : test.op().is<Greater>();
  if (!is_less && !is_more) return false;
  const std::size_t key_slot = is_less == holds_where_seen ? 0 : 1;
  const Value* keys = test.input(key_slot);
  const Value* queries = test.input(1 - key_slot);
  return has_only(keys, {matrix[1]}) && has_only(queries, {matrix[0], 1}) &&
         count_start(queries) - count_start(keys) == matrix[1] - matrix[0];
}

bool is_causal_constant(const Tensor& bias, const Extents& matrix) {
  const std::span<const float> values = bias.values<float>();
  for (std::int64_t i = 0; i < bias.size(); ++i) {
    const bool is_seen = i % matrix[1] <= (i / matrix[1]) + matrix[1] - matrix[0];
    if (values[i] != (is_seen ? 0 : -INFINITY)) return false;
  }
  return true;
}

}  // namespace

bool is_causal_bias(const Value* bias, const Dims& scores) {
  const Dims matrix(scores.end() - 2, scores.end());
  if (!has_only(bias, matrix)) return false;
  if (bias->constant() != nullptr)
    return is_causal_constant(*bias->constant(), *to_extents(matrix));
  const Node* choice = bias->producer();
  const Node* test =
      choice != nullptr && choice->op().is<Where>() ? choice->input(0)->producer() : nullptr;
  if (test == nullptr) return false;
  const Operands in = choice->operands();
  const bool holds_where_seen = in.scalar(1) == 0;
  return in.scalar(holds_where_seen ? 1 : 2) == 0 &&
         in.scalar(holds_where_seen ? 2 : 1) == -INFINITY &&
         compares_positions(*test, holds_where_seen, matrix);
}

}  // namespace ingot
