// Attention in shifted windows splits its batch into pictures and windows, only to add each
// window's mask. With the masks repeated for each picture, the scores keep their shape and can be
// fused.
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

struct RepeatWindowMasks {
  Capture scores, windows, masks;
  Pattern pattern() const {
    return op_starting<Softmax>(
        op_starting<Reshape>(op_starting<Reshape>(scores).as(windows) + masks));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Value* masked = match.root().input(0);
    if (rank_of(match[scores]) != 4 || rank_of(masked) != 4 || rank_of(match[windows]) != 5 ||
        rank_of(match[masks]) != 5) {
      return decline();
    }
    const auto heads_of = [](const Value* value) { return std::span(*value->type.shape).last(3); };
    const auto ends_alike = [&](const Value* value) {
      return std::ranges::equal(heads_of(value), heads_of(match[scores]));
    };
    const Dims& own = *match[masks]->type.shape;
    if (!ends_alike(masked) || !ends_alike(masked->producer()->input(0)) ||
        !ends_alike(match[windows]) || own[0] != 1 || own[1] != (*match[windows]->type.shape)[1]) {
      return decline();
    }
    const auto list = [&](const Extents& numbers) {
      return patch.constant(Tensor::vector(numbers));
    };
    Value* pictures = patch.add_helper(Div{}, {patch.add_helper(Shape{0, 1}, {match[scores]}),
                                               patch.add_helper(Shape{1, 2}, {match[masks]})});
    Value* repeated =
        patch.add_helper(Tile{}, {patch.add_helper(Squeeze{}, {match[masks], list({0})}),
                                  patch.add_helper(Concat{}, {pictures, list({1, 1, 1})})});
    return patch.add_helper(match.root().op(), {patch.add(Add{}, {match[scores], repeated})},
                            &match.root());
  }
};

}  // namespace

Pass repeat_window_masks() {
  return rewrite_pass<RepeatWindowMasks>(
      "window-masks", "Adds the masks of shifted windows without reshaping attention's scores.");
}

}  // namespace ingot
