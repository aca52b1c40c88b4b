// Cutting and joining in several steps where one serves.
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/concat.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// What `outer` takes of what `inner` took, if both count forwards from the front.
std::optional<AxisSlice> composed(const AxisSlice& inner, const AxisSlice& outer) {
  // Small numbers cannot overflow below.
  const auto is_plain = [](const AxisSlice& slice) {
    const auto is_small = [](std::int64_t number) { return number >= 0 && number < INT32_MAX; };
    return is_small(slice.start) && is_small(slice.step) &&
           (slice.is_open() || is_small(slice.end));
  };
  if (!is_plain(inner) || !is_plain(outer)) return std::nullopt;
  return AxisSlice{
      inner.axis, inner.start + (outer.start * inner.step),
      outer.is_open() ? inner.end : std::min(inner.end, inner.start + (outer.end * inner.step)),
      inner.step * outer.step};
}

struct MergeSlices {
  Capture x, first;
  Pattern pattern() const { return op_starting<Slice>(op_starting<Slice>(x).as(first)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    auto slices = constant_slices(match.node(first));
    const auto later = constant_slices(match.root());
    if (!slices || !later || match[first]->sole_reader() == nullptr) return decline();
    for (const AxisSlice& slice : *later) {
      const auto same_axis = std::ranges::find(*slices, slice.axis, &AxisSlice::axis);
      if (same_axis == slices->end()) {
        slices->push_back(slice);
      } else if (const std::optional<AxisSlice> both = composed(*same_axis, slice)) {
        *same_axis = *both;
      } else {
        return decline();
      }
    }
    std::vector<Value*> inputs{match[x]};
    for (const auto field :
         {&AxisSlice::start, &AxisSlice::end, &AxisSlice::axis, &AxisSlice::step}) {
      Extents numbers;
      std::ranges::transform(*slices, std::back_inserter(numbers), field);
      inputs.push_back(patch.constant(Tensor::vector(numbers)));
    }
    return patch.add(Slice{}, inputs);
  }
};

/// The axis of a T, which is Concat or Split.
template <class T>
std::optional<std::int64_t> axis_of(const Node* node) {
  const T* op = node != nullptr ? node->op().as<T>() : nullptr;
  const std::optional<std::int64_t> rank =
      op != nullptr ? known_rank(node->output()) : std::nullopt;
  return rank ? std::optional(normalize_axis(op->axis, *rank)) : std::nullopt;
}

/// Whether the value comes from a Concat, and only goes into another along the same axis.
bool is_inner_concat(const Value* value) {
  const std::optional<std::int64_t> axis = axis_of<Concat>(value->producer());
  return axis && axis == axis_of<Concat>(value->sole_reader());
}

/// Takes a whole tree at its root, since step by step would be quadratic.
struct MergeConcats {
  Pattern pattern() const { return op_starting<Concat>(); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& root = match.root();
    if (is_inner_concat(root.output()) || std::ranges::none_of(root.inputs(), is_inner_concat)) {
      return decline();
    }
    std::vector<Value*> parts;
    std::vector<Node*> tree{&match.root()};
    for (std::vector<Value*> pending = root.inputs(); !pending.empty();) {
      Value* part = pending.back();
      pending.pop_back();
      if (is_inner_concat(part)) {
        tree.push_back(part->producer());
        std::ranges::copy(part->producer()->inputs(), std::back_inserter(pending));
      } else {
        parts.push_back(part);
      }
    }
    std::ranges::reverse(parts);
    patch.cover(tree);
    return patch.add(root.op(), parts);
  }
};

struct RejoinSplit {
  Pattern pattern() const { return op_starting<Concat>(); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const {
    const Node& root = match.root();
    const Node* split = root.input(0)->producer();
    const std::optional<std::int64_t> axis = axis_of<Split>(split);
    const bool undoes = axis && axis == axis_of<Concat>(&root) && split->outputs() == root.inputs();
    return undoes ? split->input(0) : decline();
  }
};

/// A Slice that takes [start, end) of one axis, and all of the others.
struct Piece {
  std::int64_t start;
  std::int64_t end;
  Node* node;
};

std::map<std::int64_t, std::vector<Piece>> pieces_by_axis(const Value& whole) {
  std::map<std::int64_t, std::vector<Piece>> pieces;
  for (const Use& use : whole.uses()) {
    auto slices = use.slot == 0 ? constant_slices(*use.node) : std::nullopt;
    if (!slices) continue;
    std::erase_if(*slices, [](const AxisSlice& slice) { return slice.takes_everything(); });
    if (slices->size() != 1 || slices->front().step != 1) continue;
    const AxisSlice& slice = slices->front();
    const Dim& size = (*whole.type.shape)[slice.axis];
    if (!size.is_number() || slice.start >= std::min(slice.end, size.number())) continue;
    pieces[slice.axis].push_back({slice.start, std::min(slice.end, size.number()), use.node});
  }
  return pieces;
}

/// The parts' sizes if the pieces, which this sorts, cover the axis exactly once.
std::optional<Extents> tiling(std::vector<Piece>& pieces, std::int64_t size) {
  std::ranges::sort(pieces, {}, &Piece::start);
  Extents sizes;
  std::int64_t end = 0;
  for (const Piece& piece : pieces) {
    if (piece.start != end) return std::nullopt;
    end = piece.end;
    sizes.push_back(piece.end - piece.start);
  }
  return end == size && sizes.size() > 1 ? std::optional(sizes) : std::nullopt;
}

/// The walk meets each value first at its first reader, in front of which a Split can stand.
void split_tiled_axes(Graph& graph, PassRecord& record) {
  std::set<std::size_t> seen;
  for (const Node& first : graph.nodes()) {
    if (!first.op().is<Slice>() || !seen.insert(first.input(0)->id()).second) continue;
    Value* whole = first.input(0);
    for (auto& [axis, pieces] : pieces_by_axis(*whole)) {
      const std::optional<Extents> sizes = tiling(pieces, (*whole->type.shape)[axis].number());
      if (!sizes) continue;
      Node& split = graph.add_node(
          {Split{axis}, {whole, graph.add_constant(Tensor::vector(*sizes))}, sizes->size()},
          &first);
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        const Node& slice = *pieces[i].node;
        append_origins(split.origins, slice.origins);
        split.output(i)->origin = slice.output()->origin;
        graph.replace_uses(slice.output(), split.output(i));
      }
      ++record.changes;
    }
  }
  erase_unread_nodes(graph);
}

}  // namespace

Pass merge_slices_and_concats() {
  return rewrite_pass<MergeSlices, RejoinSplit, MergeConcats>(
      "merge-slices",
      "Merges chains of Slice and of Concat, and cancels a Split that is joined again.");
}

Pass recognize_splits() {
  return {"slices-to-split", "Turns Slices that together cover an axis into one Split.",
          split_tiled_axes};
}

}  // namespace ingot
