// Moves a sweep that treats each channel by itself, such as a BatchNormalization or a quantization,
// up through the nodes that only move channels-last data. It ends in a layer's epilogue, or writes
// a part of a Concat in place.
#include "ir/ops/fused/elementwise.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/vision/resize.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/simplify/resizes.h"

namespace ingot {
namespace {

/// 0 unless the last axis has a fixed size.
std::int64_t width_of(const Value* value) {
  const bool is_fixed = rank_of(value) >= 2 && value->type.shape->back().is_number();
  return is_fixed ? value->type.shape->back().number() : 0;
}

/// A sweep whose operands are constants with a value for each position along the last axis.
bool is_column_sweep(const Node& node) {
  if (!node.op().is<FusedElementwise>()) return false;
  const std::int64_t width = width_of(node.input(0));
  const auto fits = [&](const Value* operand) {
    const Tensor* values = operand->constant();
    return values != nullptr && values->size() == width && values->rank() > 0 &&
           values->shape().back() == width && values->rank() <= rank_of(node.input(0));
  };
  return width > 0 && std::ranges::all_of(std::span(node.inputs()).subspan(1), fits);
}

/// Adds the sweep on data that has its columns from `first` on.
Value* add_sweep(const Node& sweep, Value* data, std::int64_t first, Patch& patch) {
  std::vector<Value*> inputs{data};
  for (const Value* operand : std::span(sweep.inputs()).subspan(1)) {
    const Tensor all = operand->constant()->reshaped({operand->constant()->size()});
    inputs.push_back(patch.constant(all.rows(first, width_of(data)).clone()));
  }
  return patch.add_helper(sweep.op(), inputs, &sweep);
}

bool takes_sweep(const Value* value, const FusedElementwise& sweep) {
  const Node* node = value->producer();
  if (node == nullptr || value->sole_reader() == nullptr || sweep.input) return false;
  if (node->op().has(Trait::Reshapes))
    return width_of(node->input(0)) == width_of(value) && takes_sweep(node->input(0), sweep);
  if (sweep.epilogue.steps.empty()) return has_open_epilogue(*node);
  return takes_steps(*node) &&
         std::ranges::all_of(sweep.epilogue.steps, &EpilogueStep::suits_layers);
}

struct MergeSweep {
  Capture data;
  Pattern pattern() const {
    return node_where(is_column_sweep, node_where(has_open_epilogue).as(data));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& sweep = match.root();
    const FusedElementwise& op = *sweep.op().as<FusedElementwise>();
    if (!takes_sweep(match[data], op)) return decline();
    return extend_epilogue(patch, match.node(data), op.epilogue,
                           std::span(sweep.inputs()).subspan(1));
  }
};

bool enlarges_by_repeating(const Node& node) {
  const std::int64_t rank = rank_of(node.output());
  if (rank < 3 || !resize_keeps_axis(node, rank - 1) ||
      node.op().as<Resize>()->mode != Interpolation::Nearest) {
    return false;
  }
  const Dim before = product(*node.input(0)->type.shape);
  return !before.is_unknown() && (product(*node.output()->type.shape) - before).is_non_negative();
}

struct SweepBeforeMoving {
  Capture data;
  Pattern pattern() const {
    const auto moves = [](const Node& node) {
      return node.op().has(Trait::Reshapes) || node.op().is<Resize>();
    };
    return node_where(is_column_sweep, node_where(moves).as(data));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& mover = match.node(data);
    if (match[data]->sole_reader() == nullptr ||
        (!takes_sweep(match[data], *match.root().op().as<FusedElementwise>()) &&
         !enlarges_by_repeating(mover))) {
      return decline();
    }
    std::vector<Value*> inputs = mover.inputs();
    inputs[0] = add_sweep(match.root(), inputs[0], 0, patch);
    return patch.add_helper(mover.op(), inputs, &mover);
  }
};

/// A Concat that grows from layer to layer dies once all of its sweeps have passed it.
struct SweepParts {
  Capture joined;
  Pattern pattern() const { return node_where(is_column_sweep, result_of<Concat>(joined)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    constexpr std::int64_t kLeastWidth = 16;
    const Node& concat = match.node(joined);
    const std::int64_t rank = rank_of(match[joined]);
    const auto is_wide = [](const Value* part) { return width_of(part) >= kLeastWidth; };
    const auto may_pass = [](const Use& use) {
      return use.node->op().is<Concat>() || is_column_sweep(*use.node);
    };
    if (rank < 3 || normalize_axis(concat.op().as<Concat>()->axis, rank) != rank - 1 ||
        !std::ranges::all_of(concat.inputs(), is_wide) || match[joined]->is_graph_output() ||
        !std::ranges::all_of(match[joined]->uses(), may_pass)) {
      return decline();
    }
    std::vector<Value*> parts;
    std::int64_t first = 0;
    for (Value* part : concat.inputs()) {
      parts.push_back(add_sweep(match.root(), part, first, patch));
      first += width_of(part);
    }
    return patch.add_helper(concat.op(), parts, &concat);
  }
};

}  // namespace

Pass hoist_sweeps() {
  return rewrite_pass<MergeSweep, SweepBeforeMoving, SweepParts>(
      "hoist-sweeps",
      "Moves scaling, activations and quantization up through Concat, Resize and reshapes.");
}

}  // namespace ingot
