#include "passes/fuse/attention/scores.h"

#include <cmath>

#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/softmax.h"
#include "passes/rewrite/pattern.h"

namespace ingot {
namespace {

using ScoreKind = ScoreStep::Kind;

/// A scale, a soft cap, a few masks and the reshapes around them.
constexpr int kLongestPath = 10;

/// Null unless the value is f32 of rank 2 or more, and so could hold scores.
Node* producer_of_scores(const Value* value) {
  const Type& type = value->type;
  const bool fits =
      type.is_tensor() && type.element == ElementType::F32 && type.shape && type.shape->size() >= 2;
  return fits ? value->producer() : nullptr;
}

bool keeps_rank(const Node& node, std::size_t slot) {
  const std::optional<Dims>& input = node.input(slot)->type.shape;
  const std::optional<Dims>& output = node.output()->type.shape;
  return input && output && input->size() == output->size();
}

/// The step that the node is to the scores in `slot`, and the slot of its operand.
std::optional<std::pair<ScoreStep, std::size_t>> as_step(const Node& node, std::size_t slot) {
  if (!keeps_rank(node, slot)) return std::nullopt;
  const Operator& op = node.op();
  if (op.is<Tanh>()) return {{{ScoreKind::Tanh}, 0}};
  if (op.is<Add>()) return {{{ScoreKind::Add}, 1 - slot}};
  if (op.is<Mul>()) return {{{ScoreKind::Multiply}, 1 - slot}};
  if (op.is<Sub>() && slot == 0) return {{{ScoreKind::Subtract}, 1}};
  if (op.is<Div>() && slot == 0) return {{{ScoreKind::Divide}, 1}};
  if (!op.is<Where>() || slot == 0) return std::nullopt;
  const std::optional<double> fill = node.operands().scalar(slot == 1 ? 2 : 1);
  if (!fill) return std::nullopt;
  return {{{slot == 1 ? ScoreKind::Keep : ScoreKind::Hide, static_cast<float>(*fill)}, 0}};
}

/// Whether a reshape keeps the queries and keys apart. Masks never enlarge the scores, so the
/// product's sizes count too.
bool regroups_heads(const Node& node, const ScorePath& path) {
  const Dims& after = *node.output()->type.shape;
  const auto ends_alike = [&](const Value* value) {
    return std::equal(after.rbegin(), after.rbegin() + 2, value->type.shape->rbegin());
  };
  return ends_alike(node.input(0)) || ends_alike(path.nodes.front()->output());
}

void append_step(ScorePath& path, Node& node, std::size_t slot) {
  path.nodes.push_back(&node);
  const auto scaling = as_scaling(node);
  if (scaling && scaling->first == node.input(slot) && path.op.steps.empty()) {
    const auto scale = static_cast<float>(path.op.scale * scaling->second);
    if (std::isnormal(scale)) {
      path.op.scale = scale;
      return;
    }
  }
  const auto [step, operand] = *as_step(node, slot);
  path.op.steps.push_back(step);
  if (step.has_operand()) path.operands.emplace_back(node.input(operand), node.input(slot));
}

/// With `normalized`, the path has to lead through the Softmax.
std::optional<ScorePath> path_to(const Value* scores, bool normalized, int length);

std::optional<ScorePath> path_through_softmax(Node& node, int length) {
  if (const auto* softmax = node.op().as<Softmax>()) {
    const std::int64_t rank = std::ssize(*node.output()->type.shape);
    if (softmax->axis != -1 && softmax->axis != rank - 1) return std::nullopt;
    std::optional<ScorePath> path = path_to(node.input(0), false, length + 1);
    if (path) path->nodes.push_back(&node);
    return path;
  }
  // Where(IsNaN(weights), 0, weights), or Where(hidden rows, 0, weights)
  if (!node.op().is<Where>() || node.operands().scalar(1) != 0 || !keeps_rank(node, 2)) {
    return std::nullopt;
  }
  std::optional<ScorePath> path = path_to(node.input(2), true, length + 1);
  if (!path) return std::nullopt;
  Node* test = node.input(0)->producer();
  const std::optional<Dims>& rows = node.input(0)->type.shape;
  if (test != nullptr && test->op().is<IsNaN>() && test->input(0) == node.input(2)) {
    path->nodes.push_back(test);
    path->op.zero_nan_weights = true;
  } else if (rows && (rows->empty() || rows->back() == 1) && !path->op.hides_rows) {
    path->hidden_rows = {node.input(0), node.input(2)};
    path->op.hides_rows = true;
  } else {
    return std::nullopt;
  }
  path->nodes.push_back(&node);
  return path;
}

std::optional<ScorePath> path_to(const Value* scores, bool normalized, int length) {
  Node* node = producer_of_scores(scores);
  if (node == nullptr || length > kLongestPath) return std::nullopt;
  if (node->op().has(Trait::Reshapes)) {
    std::optional<ScorePath> path = path_to(node->input(0), normalized, length + 1);
    if (!path || !regroups_heads(*node, *path)) return std::nullopt;
    path->nodes.push_back(node);
    return path;
  }
  if (normalized) return path_through_softmax(*node, length);
  const auto* gemm = node->op().as<Gemm>();
  if (node->op().is<MatMul>() || (gemm != nullptr && !gemm->trans_a && node->input(2) == nullptr)) {
    if (!keeps_rank(*node, 0) || !keeps_rank(*node, 1)) return std::nullopt;
    return ScorePath{{node}};
  }
  if (!is_any_of<Add, Sub, Mul, Div, Where, Tanh>(*node)) return std::nullopt;
  for (std::size_t slot = 0; slot < node->inputs().size(); ++slot) {
    if (!as_step(*node, slot)) continue;
    if (std::optional<ScorePath> path = path_to(node->input(slot), false, length + 1)) {
      append_step(*path, *node, slot);
      return path;
    }
  }
  return std::nullopt;
}

}  // namespace

std::span<const Dim> leading_dims(const Value* value) {
  const Dims& shape = *value->type.shape;
  return std::span(shape).first(std::max<std::size_t>(shape.size(), 2) - 2);
}

std::optional<std::pair<Value*, double>> as_scaling(const Node& node) {
  if (!is_any_of<Mul, Div>(node) || node.output()->type.element != ElementType::F32) {
    return std::nullopt;
  }
  const bool divides = node.op().is<Div>();
  for (std::size_t slot = divides ? 1 : 0; slot < 2; ++slot) {
    const std::optional<double> number = node.operands().scalar(slot);
    if (number && keeps_rank(node, 1 - slot)) {
      return {{node.input(1 - slot), divides ? 1 / *number : *number}};
    }
  }
  return std::nullopt;
}

std::optional<ScorePath> find_score_path(const Value* weights) {
  std::optional<ScorePath> path = path_to(weights, true, 0);
  if (path && !path->op.steps.empty() && path->op.steps.back().kind == ScoreKind::Add &&
      is_causal_bias(path->operands.back().first, *path->nodes.front()->output()->type.shape)) {
    path->op.steps.pop_back();
    path->operands.pop_back();
    path->op.causal = true;
  }
  if (path && path->hidden_rows) path->operands.push_back(*path->hidden_rows);
  return path;
}

}  // namespace ingot
