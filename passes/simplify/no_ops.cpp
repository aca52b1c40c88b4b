// Nodes that, with the operands they have, hand on one of their inputs.
#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/vision/resize.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// A rule for the operators T whose answer is input 0 wherever the test holds.
template <bool (*HandsOnInput)(const Node&), class... T>
struct RemoveIf {
  Capture x;
  Pattern pattern() const { return op_starting<T...>(x); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const {
    return HandsOnInput(match.root()) ? match[x] : decline();
  }
};

bool keeps_shape(const Node& node) {
  return node.input(0)->type.shape && node.input(0)->type.shape == node.output()->type.shape;
}

bool has_one_input(const Node& node) { return node.inputs().size() == 1; }
bool has_one_part(const Node& node) { return node.output_count() == 1 && keeps_shape(node); }

bool expands_nothing(const Node& node) {
  return broadcast_keeps_shape(node.input(0), node.operands().contents(1));
}

bool repeats_nothing(const Node& node) {
  return keeps_shape(node) || uniform_value(node.input(1)) == 1;
}

bool pads_nothing(const Node& node) { return uniform_value(node.input(1)) == 0; }

bool takes_everything(const Node& node) {
  const Value* steps = node.input(4);
  if (keeps_shape(node) && (steps == nullptr || uniform_value(steps) == 1)) return true;
  const auto slices = constant_slices(node);
  return slices && std::ranges::all_of(*slices, &AxisSlice::takes_everything);
}

bool gathers_in_order(const Node& node) {
  const Tensor* indices = node.input(1)->constant();
  return indices != nullptr && indices->rank() == 1 && keeps_shape(node) &&
         to_vector<std::int64_t>(*indices) == identity_permutation(indices->size());
}

/// A scale of 1.1 can keep the size and still move the samples, and so can two of the modes.
bool resizes_nothing(const Node& node) {
  const CoordinateMode mode = node.op().as<Resize>()->coordinate_transformation_mode;
  if (mode == CoordinateMode::TfCropAndResize || mode == CoordinateMode::TfHalfPixelForNn) {
    return false;
  }
  const Value* scales = node.input(Resize::kScales);
  if (scales != nullptr && scales->type.extents() != Extents{0}) return uniform_value(scales) == 1;
  return keeps_shape(node) &&
         node.op().as<Resize>()->keep_aspect_ratio_policy == AspectRatioPolicy::Stretch;
}

/// Adding zero turns -0 into 0, which compares equal to it.
struct RemoveNeutralOperand {
  Capture x, operand;
  Pattern pattern() const {
    const auto all = [&](double number) {
      return Pattern::value([=](const Value& value) { return uniform_value(&value) == number; })
          .as(operand);
    };
    return op<Add, Sub, Or, Xor>(x, all(0)) | op<Mul, Div, Pow, And>(x, all(1)) |
           op<Max>(x, all(-HUGE_VAL));
  }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const {
    return broadcast_keeps_shape(match[x], match[operand]->type.shape) ? match[x] : decline();
  }
};

struct RemoveDoubleNegation {
  Capture x;
  Pattern pattern() const { return op<Not>(op<Not>(x)) | op<Neg>(op<Neg>(x)); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const { return match[x]; }
};

struct RemoveSettledWhere {
  Capture condition, yes, no;
  Pattern pattern() const { return op<Where>(condition, yes, no); }
  Rewrite rewrite(const Match& match, Patch& /*patch*/) const {
    const std::optional<double> truth = uniform_value(match[condition]);
    if (!truth && match[yes] != match[no]) return decline();
    Value* taken = truth == 0 ? match[no] : match[yes];
    const auto fits = [&](const Value* input) {
      return input == taken || broadcast_keeps_shape(taken, input->type.shape);
    };
    return std::ranges::all_of(match.root().inputs(), fits) ? taken : decline();
  }
};

struct DropEmptyConcatOperands {
  Pattern pattern() const { return op_starting<Concat>(); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& root = match.root();
    const std::optional<std::int64_t> rank = known_rank(root.output());
    if (!rank) return decline();
    const std::int64_t axis = normalize_axis(root.op().as<Concat>()->axis, *rank);
    std::vector<Value*> parts = root.inputs();
    const std::size_t dropped = std::erase_if(parts, [&](const Value* part) {
      return part->type.shape && (*part->type.shape)[axis] == 0;
    });
    if (dropped == 0 || parts.empty()) return decline();
    return parts.size() == 1 ? parts[0] : patch.add(root.op(), parts);
  }
};

}  // namespace

Pass remove_no_ops() {
  return rewrite_pass<RemoveNeutralOperand, RemoveDoubleNegation, RemoveSettledWhere,
                      DropEmptyConcatOperands, RemoveIf<has_one_input, Concat, Sum, Mean, Min, Max>,
                      RemoveIf<has_one_part, Split>, RemoveIf<expands_nothing, Expand>,
                      RemoveIf<repeats_nothing, Tile>, RemoveIf<pads_nothing, Pad>,
                      RemoveIf<takes_everything, Slice>, RemoveIf<gathers_in_order, Gather>,
                      RemoveIf<resizes_nothing, Resize>>(
      "remove-no-ops", "Removes what changes nothing, such as x * 1 or a Slice of everything.");
}

}  // namespace ingot
