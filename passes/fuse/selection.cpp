#include "passes/fuse/selection.h"

#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/reshape.h"
#include "passes/fuse/fused_nodes.h"

namespace ingot {

bool Selection::takes_an_edge() const {
  if (indices) return *indices == Extents{0} || *indices == Extents{-1};
  return axes.size() == 1 && starts[0] == 0 && ends[0] == 1 && steps[0] > 0;
}

Value* Selection::apply(Value* value, const Node& origin, Patch& patch) const {
  const auto list = [&](const Extents& numbers) { return patch.constant(Tensor::vector(numbers)); };
  if (indices) return patch.add_helper(Gather{axes[0]}, {value, list(*indices)}, &origin);
  return patch.add_helper(Slice{}, {value, list(starts), list(ends), list(axes), list(steps)},
                          &origin);
}

Value* Selection::as_result_of(const Node& origin, Value* selected, Patch& patch) const {
  if (rank_of(origin.output()) == rank_of(selected)) return selected;
  return patch.add_helper(Squeeze{}, {selected, patch.constant(Tensor::vector(axes))}, &origin);
}

std::optional<Selection> read_selection(const Node& node) {
  if (!is_any_of<Gather, Slice>(node) || rank_of(node.input(0)) < 1) return std::nullopt;
  const Operands in = node.operands();
  for (std::size_t slot = 1; slot < in.size(); ++slot) {
    if (in.has(slot) && in.constant(slot) == nullptr) return std::nullopt;
  }
  Selection selection;
  if (const auto* gather = node.op().as<Gather>()) {
    selection = {{gather->axis}, in.integers(1)};
    const Dim size = in.dims(0)[normalize_axis(gather->axis, in.rank(0))];
    const std::int64_t count = std::ssize(*selection.indices);
    if (in.rank(1) > 1 || count >= (size.is_number() ? size.number() : 2)) return std::nullopt;
  } else {
    const Extents starts = *in.integers(1);
    selection = {in.has(3) ? *in.integers(3) : identity_permutation(std::ssize(starts)),
                 std::nullopt, starts, *in.integers(2),
                 in.has(4) ? *in.integers(4) : Extents(starts.size(), 1)};
  }
  for (std::int64_t& axis : selection.axes) axis = normalize_axis(axis, in.rank(0)) - in.rank(0);
  return selection.axes.empty() ? std::nullopt : std::optional(selection);
}

}  // namespace ingot
