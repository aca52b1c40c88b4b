#include "importer/onnx/translations/microsoft/rotary.h"

#include "importer/onnx/translations/microsoft/spelling.h"
#include "ir/ops/shape/concat.h"

namespace ingot::microsoft {

Value* Rotation::apply(NodeImport& node, Value* x, std::int64_t head_axis) const {
  const std::optional<Dims>& table = cosines->type.shape;
  if (!table || table->size() != 2 || !table->back().is_number() || !x->type.shape ||
      !x->type.shape->back().is_number()) {
    unsupported("rotary embedding needs heads and tables [positions, pairs] of a fixed width");
  }
  const std::int64_t pairs = table->back().number();
  const std::int64_t rest = x->type.shape->back().number() - (2 * pairs);
  require(rest >= 0, "{} pairs do not fit heads of {}", pairs, x->type.shape->back());
  const auto parts_of = [&](Value* whole, const Extents& sizes) {
    return node.add_node(Split{.axis = -1}, {whole, list(node, sizes)}, sizes.size());
  };
  Values parts = rest > 0 ? parts_of(x, {2 * pairs, rest}) : Values{x};
  const Values halves = is_interleaved
                            ? parts_of(reshaped(node, parts[0], {0, 0, 0, pairs, 2}), {1, 1})
                            : parts_of(parts[0], {pairs, pairs});
  const auto at_positions = [&](Value* values) {
    return unsqueezed(node, add_named(node, "Gather", {values, positions}),
                      is_interleaved ? Extents{head_axis, 4} : Extents{head_axis});
  };
  Value* cos = at_positions(cosines);
  Value* sin = at_positions(sines);
  const auto times = [&](Value* a, Value* b) { return add_named(node, "Mul", {a, b}); };
  parts[0] =
      node.add(Concat{-1}, {add_named(node, "Sub", {times(halves[0], cos), times(halves[1], sin)}),
                            plus(node, times(halves[1], cos), times(halves[0], sin))});
  if (is_interleaved) parts[0] = reshaped(node, parts[0], {0, 0, 0, 2 * pairs});
  return rest > 0 ? node.add(Concat{-1}, parts) : parts[0];
}

Value* positions_from(NodeImport& node, Value* first, Value* count) {
  return plus(node, unsqueezed(node, first, {1}), count_to(node, count));
}

Values rotary_embedding(NodeImport& node) {
  accept_only(node, "is_packed_batching", false);
  accept_only(node, "scale", 1.0F);
  const std::int64_t pairs = known_size(node, 2, 1);
  const std::int64_t turned =
      node.attributes.take<std::int64_t>("rotary_embedding_dim").value_or(0);
  const std::int64_t heads = node.attributes.take<std::int64_t>("num_heads").value_or(0);
  const bool is_flat = known_rank(node, 0) == 3;
  require(is_flat || known_rank(node, 0) == 4, "the input must have rank 3 or 4");
  require(pairs > 0 && turned >= 0 && turned <= 2 * pairs,
          "the tables have {} pairs, but {} elements turn", pairs, turned);
  Value* x = node.input(0);
  const auto table = [&](std::size_t slot) {
    return add_named(node, "Slice",
                     {node.input(slot), list(node, {0}),
                      list(node, {turned > 0 ? turned / 2 : pairs}), list(node, {1})});
  };
  Rotation rotation{table(2), table(3), node.input(1),
                    node.attributes.take<bool>("interleaved").value_or(false)};
  if (known_rank(node, 1) < 2) {
    rotation.positions =
        positions_from(node, reshaped(node, node.input(1), {1}), size_of(node, x, is_flat ? 1 : 2));
  }
  if (!is_flat) return {rotation.apply(node, x, 1)};
  const std::int64_t width = known_size(node, 0, 2);
  const std::int64_t size = turned > 0 && heads > 0 ? width / heads : 2 * pairs;
  require(size > 0, "{} heads do not fit a width of {}", heads, width);
  Value* split = reshaped(node, x, {0, 0, width / size, size});
  return {reshaped(node, rotation.apply(node, split, 2), {0, 0, width})};
}

}  // namespace ingot::microsoft
