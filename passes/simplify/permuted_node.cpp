#include "passes/simplify/permuted_node.h"

#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/reduction/arg_extreme.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/integer_list.h"
#include "ir/ops/shape/pad.h"
#include "passes/rewrite/pattern.h"
#include "passes/simplify/facts.h"

namespace ingot {
namespace {

/// The order of the axes that are left, numbered anew.
Permutation without_axes(const Permutation& permutation, const Extents& dropped) {
  Permutation left;
  for (const std::int64_t axis : permutation) {
    if (std::ranges::count(dropped, axis) > 0) continue;
    left.push_back(axis -
                   std::ranges::count_if(dropped, [&](std::int64_t gone) { return gone < axis; }));
  }
  return left;
}

/// `axes` are those that the node works along, and drops if its result has a lower rank.
Permutation result_order(const Node& node, const Permutation& permutation, const Extents& axes) {
  if (known_rank(node.output()) == std::ssize(permutation)) return permutation;
  return known_rank(node.output()) == 0 ? Permutation() : without_axes(permutation, axes);
}

template <class T>
std::optional<PermutedNode> with_moved_axis(const Node& node, const Permutation& permutation) {
  T op = *node.op().as<T>();
  const std::int64_t axis = normalize_axis(op.axis, std::ssize(permutation));
  op.axis = inverse(permutation)[axis];
  return PermutedNode{op, {}, result_order(node, permutation, {axis})};
}

std::optional<PermutedNode> with_moved_axes(const Node& node, const Permutation& permutation,
                                            std::size_t slot, const std::optional<Extents>& axes) {
  if (!axes) return std::nullopt;
  PermutedNode permuted{node.op(), {}, result_order(node, permutation, *axes)};
  if (!axes->empty())
    permuted.parameters[slot] = Tensor::vector(permute(inverse(permutation), *axes));
  return permuted;
}

std::optional<PermutedNode> permuted_pad(const Node& node, const Permutation& permutation) {
  const std::int64_t rank = std::ssize(permutation);
  if (node.input(3) != nullptr) {
    return with_moved_axes(node, permutation, 3, listed_axes(node.operands(), 3, rank));
  }
  const std::optional<Extents> pads = constant_pads(node);
  if (!pads) return std::nullopt;
  Permutation both = permutation;
  for (const std::int64_t axis : permutation) both.push_back(rank + axis);
  return PermutedNode{node.op(), {{1, Tensor::vector(permute(*pads, both))}}, permutation};
}

/// Operators that name axes in their inputs, or drop axes, are beyond `Operator::permuted`.
std::optional<PermutedNode> try_permuting(const Node& node, const Permutation& permutation) {
  const Operator& op = node.op();
  if (op.has(Trait::Elementwise)) return PermutedNode{op, {}, permutation};
  if (const std::optional<Operator> permuted = op.permuted(permutation)) {
    return PermutedNode{*permuted, {}, permutation};
  }
  if (is_any_of<ReduceSum, ReduceMean, ReduceProd, ReduceMin, ReduceMax, ReduceL1, ReduceL2,
                ReduceSumSquare, ReduceLogSum, ReduceLogSumExp>(node)) {
    return with_moved_axes(node, permutation, 1, listed_axes(node.operands(), 1, 0));
  }
  if (op.is<Slice>() && node.input(1)->type.extents() && node.input(1)->type.shape->size() == 1) {
    const std::int64_t count = node.input(1)->type.shape->front().number();
    return with_moved_axes(node, permutation, 3, listed_axes(node.operands(), 3, count));
  }
  if (op.is<Pad>()) return permuted_pad(node, permutation);
  if (op.is<Tile>()) {
    const std::optional<Extents> repeats = number_list(node.operands(), 1);
    if (!repeats) return std::nullopt;
    return PermutedNode{op, {{1, Tensor::vector(permute(*repeats, permutation))}}, permutation};
  }
  if (op.is<ArgMax>()) return with_moved_axis<ArgMax>(node, permutation);
  if (op.is<ArgMin>()) return with_moved_axis<ArgMin>(node, permutation);
  if (op.is<Gather>() && known_rank(node.input(1)).value_or(2) <= 1) {
    return with_moved_axis<Gather>(node, permutation);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> permutable_rank(const Node& node) {
  if (node.inputs().empty() || node.output_count() == 0 || node.op().has(Trait::Opaque) ||
      !known_rank(node.output())) {
    return std::nullopt;
  }
  const auto is_ranked = [](const Value* input) { return input == nullptr || known_rank(input); };
  const std::optional<std::int64_t> rank =
      known_rank(node.op().has(Trait::Elementwise) ? node.output() : node.input(0));
  if (!rank || *rank < 2 || !std::ranges::all_of(node.inputs(), is_ranked)) return std::nullopt;
  return try_permuting(node, identity_permutation(*rank)) ? rank : std::nullopt;
}

PermutedNode permuted_node(const Node& node, const Permutation& permutation) {
  std::optional<PermutedNode> permuted = try_permuting(node, permutation);
  if (!permuted) internal_fault("{} cannot work on transposed data", node);
  return std::move(*permuted);
}

void set_parameters(Graph& graph, const std::map<std::size_t, Tensor>& parameters,
                    std::vector<Value*>& inputs) {
  for (const auto& [slot, tensor] : parameters) {
    inputs.resize(std::max(inputs.size(), slot + 1));
    inputs[slot] = graph.add_constant(tensor);
  }
}

}  // namespace ingot
