#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

Pattern reshaped(const Pattern& x) {
  return node_where([](const Node& node) { return keeps_element_order(node); }, x);
}

/// A constant shape operand that gives `wanted` for every size of the input. A 0 copies a size and
/// a -1 takes the rest, but both at once fail on an empty tensor.
std::optional<Extents> constant_shape(const std::optional<Dims>& input, const Dims& wanted) {
  Extents copying;
  Extents deducing;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    const Dim& size = wanted[axis];
    const bool is_fixed = size.is_number() && size.number() > 0;
    const bool is_copy = input && axis < input->size() && (*input)[axis] == size;
    deducing.push_back(is_fixed ? size.number() : -1);
    copying.push_back(is_fixed ? size.number() : (is_copy ? 0 : -1));
  }
  if (std::ranges::count(copying, -1) == 0) return copying;
  if (std::ranges::count(deducing, -1) == 1) return deducing;
  return std::nullopt;
}

Rewrite reshape_to_root(Value* x, const Match& match, Patch& patch) {
  const std::optional<Dims>& wanted = match.root().output()->type.shape;
  if (!wanted) return decline();
  if (x->type.shape == wanted) return x;
  const std::optional<Extents> shape = constant_shape(x->type.shape, *wanted);
  if (!shape) return decline();
  return patch.add(Reshape{}, {x, patch.constant(Tensor::vector(*shape))});
}

struct MergeReshapes {
  Capture x;
  Pattern pattern() const { return reshaped(reshaped(x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    return reshape_to_root(match[x], match, patch);
  }
};

/// Frees a Reshape from the nodes that compute its shape, and makes a view of a Transpose.
struct FixShape {
  Capture x;
  Pattern pattern() const { return reshaped(x); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& root = match.root();
    const bool is_plain = !root.op().is<Transpose>() &&
                          (root.input(1) == nullptr || root.input(1)->constant() != nullptr);
    if (is_plain && match[x]->type.shape != root.output()->type.shape) return decline();
    return reshape_to_root(match[x], match, patch);
  }
};

/// A Reshape that already has a -1 fails on an empty tensor anyway, so it may copy sizes as well.
struct CopySizes {
  Capture x, shape;
  Pattern pattern() const { return op<Reshape>(x, shape); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    std::optional<Dims> sizes = match[shape]->type.contents;
    const std::optional<Dims>& input = match[x]->type.shape;
    if (!sizes || !input) return decline();
    if (match.root().op().as<Reshape>()->allowzero && std::ranges::count(*sizes, Dim(0)) > 0) {
      return decline();
    }
    for (std::size_t axis = 0; axis < std::min(sizes->size(), input->size()); ++axis) {
      if (!(*input)[axis].is_number() && (*sizes)[axis] == (*input)[axis]) (*sizes)[axis] = 0;
    }
    const std::optional<Extents> numbers = to_extents(*sizes);
    if (!numbers) return decline();
    return patch.add(Reshape{}, {match[x], patch.constant(Tensor::vector(*numbers))});
  }
};

/// A Reshape that copies no size does not mind what shape its data had.
struct SkipReshape {
  Capture x, shape;
  Pattern pattern() const { return op<Reshape>(reshaped(x), shape); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& root = match.root();
    const std::optional<Dims> sizes = root.operands().contents(1);
    const auto is_no_copy = [](const Dim& size) { return differ(size, 0); };
    if (!root.op().as<Reshape>()->allowzero &&
        !(sizes && std::ranges::all_of(*sizes, is_no_copy))) {
      return decline();
    }
    // Beside a size of 0, what a -1 stands for depends on the data's shape after all.
    if (sizes && std::ranges::count(*sizes, Dim(0)) > 0 &&
        std::ranges::count(*sizes, Dim(-1)) > 0) {
      return decline();
    }
    return patch.add(root.op(), {match[x], match[shape]});
  }
};

/// ONNX's checker rejects a -1 beside a size that is copied from a fixed 0.
struct SpellOutEmptyShape {
  Capture x, shape;
  Pattern pattern() const { return op<Reshape>(x, constant(shape)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<Extents> wanted = match.root().output()->type.extents();
    const Extents given = match.root().operands().integers(1).value_or(Extents());
    if (!wanted || element_count(*wanted) > 0 || std::ranges::count(given, -1) == 0 ||
        std::ranges::count(given, 0) == 0) {
      return decline();
    }
    return patch.add(Reshape{.allowzero = true},
                     {match[x], patch.constant(Tensor::vector(*wanted))});
  }
};

struct MergeTransposes {
  Capture first;
  Pattern pattern() const { return op<Transpose>(result_of<Transpose>(first)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    Value* x = match.node(first).input(0);
    if (!x->type.shape || !match[first]->type.shape) return decline();
    const std::int64_t rank = std::ssize(*x->type.shape);
    const Permutation both = permute(match.op<Transpose>(first).permutation(rank),
                                     match.root().op().as<Transpose>()->permutation(rank));
    return std::ranges::is_sorted(both) ? x : patch.add(Transpose{both}, {x});
  }
};

}  // namespace

Pass simplify_reshapes() {
  return rewrite_pass<MergeTransposes, MergeReshapes, SkipReshape, FixShape, CopySizes,
                      SpellOutEmptyShape>(
      "simplify-reshapes",
      "Merges reshapes and transposes, and gives a Reshape a constant shape where one serves.");
}

}  // namespace ingot
