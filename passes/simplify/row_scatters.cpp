// PyTorch exports `x[rows] = y` as a scatter with an index for every element.
#include "ir/ops/indexing/scatter.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

struct ScatterWholeRows {
  Capture data, rows, updates;
  Pattern pattern() const { return op<ScatterElements>(data, op_starting<Expand>(rows), updates); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const ScatterElements& scatter = *match.root().op().as<ScatterElements>();
    const std::int64_t rank = known_rank(match[data]).value_or(0);
    if (rank < 2 || known_rank(match[rows]) != rank || known_rank(match[updates]) != rank ||
        normalize_axis(scatter.axis, rank) != 0 || match[rows]->type.element != ElementType::I64) {
      return decline();
    }
    const auto row_of = [&](const Capture& capture) {
      return std::span(*match[capture]->type.shape).subspan(1);
    };
    if (product(row_of(rows)) != 1 || !std::ranges::equal(row_of(data), row_of(updates)))
      return decline();
    Value* column = patch.add_helper(Concat{}, {patch.add_helper(Shape{0, 1}, {match[updates]}),
                                                patch.constant(Tensor::vector(Extents{1}))});
    Value* indices =
        patch.add_helper(Expand{}, {patch.add_helper(Flatten{.axis = 1}, {match[rows]}), column});
    return patch.add(ScatterND{scatter.reduction}, {match[data], indices, match[updates]});
  }
};

}  // namespace

Pass recognize_row_scatters() {
  return rewrite_pass<ScatterWholeRows>(
      "scatter-rows", "Turns a ScatterElements that replaces whole rows into a ScatterND.");
}

}  // namespace ingot
