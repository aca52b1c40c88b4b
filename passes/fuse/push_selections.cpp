// Compute only what is read: a Gather or Slice moves up through nodes that work row by row, so that
// a classifier's last layer handles one token, and a stride moves up into the convolution before
// it.
#include <utility>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/selection.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// The size of an axis that is counted from the end, as broadcasting counts. A missing one is 1.
Dim size_at(const Value* value, std::int64_t axis) {
  return rank_of(value) >= -axis ? (*value->type.shape)[rank_of(value) + axis] : 1;
}

bool is_pointwise(const Node& node) {
  const auto* conv = node.op().as<Conv>();
  if (conv == nullptr || rank_of(node.input(1)) < 3) return false;
  return std::ranges::all_of(spatial(*node.input(1)->type.shape),
                             [](const Dim& size) { return size == 1; }) &&
         std::ranges::all_of(conv->window.pads, [](std::int64_t pad) { return pad == 0; });
}

bool is_strided(const Node& node) {
  return std::ranges::any_of(node.op().as<Conv>()->window.strides,
                             [](std::int64_t stride) { return stride > 1; });
}

/// How many of the node's first inputs carry the selected axes, if it treats each position along
/// them by itself. 0 if it does not.
std::size_t row_inputs(const Node& node, const Selection& selection) {
  const std::int64_t rank = node.output_count() == 1 ? rank_of(node.output()) : -1;
  const auto [first, last] = std::ranges::minmax(selection.axes);
  const auto is_unranked = [](const Value* input) {
    return input != nullptr && rank_of(input) < 0;
  };
  if (rank < -first || std::ranges::any_of(node.inputs(), is_unranked)) return 0;
  const auto from_end = [&](std::int64_t axis) { return normalize_axis(axis, rank) - rank; };
  const Operator& op = node.op();
  if (op.has(Trait::Elementwise)) return node.inputs().size();
  if (is_any_of<QuantizeLinear, DequantizeLinear>(node)) return node.operands().scalar(1) ? 1 : 0;
  if (op.is<BlockRounding>()) return last < -1 ? 1 : 0;
  if (op.is<MatMul>()) return rank_of(node.input(1)) == 2 && last < -1 ? 1 : 0;
  if (op.is<Conv>()) return is_pointwise(node) && !is_strided(node) && first >= 2 - rank ? 1 : 0;
  if (const auto* softmax = op.as<Softmax>()) {
    return std::ranges::count(selection.axes, from_end(softmax->axis)) == 0 ? 1 : 0;
  }
  if (const auto* norm = op.as<LayerNormalization>())
    return last < from_end(norm->axis) ? node.inputs().size() : 0;
  if (const auto* norm = op.as<RMSNormalization>())
    return last < from_end(norm->axis) ? node.inputs().size() : 0;
  return 0;
}

/// A convolution takes every n-th pixel by striding further.
bool absorbs_steps(const Node& node, const Selection& selection) {
  const auto* conv = node.op().as<Conv>();
  if (conv == nullptr || selection.indices || rank_of(node.output()) < 3 ||
      (conv->window.auto_pad != AutoPad::NotSet && conv->window.auto_pad != AutoPad::Valid)) {
    return false;
  }
  constexpr std::int64_t kMaxStride = 1024;
  for (std::size_t i = 0; i < selection.axes.size(); ++i) {
    const Dim size = size_at(node.output(), selection.axes[i]);
    if (selection.axes[i] < 2 - rank_of(node.output()) || selection.starts[i] != 0 ||
        selection.steps[i] < 1 || selection.steps[i] > kMaxStride ||
        selection.ends[i] < (size.is_number() ? size.number() : INT32_MAX)) {
      return false;
    }
  }
  return std::ranges::all_of(conv->window.strides,
                             [&](std::int64_t stride) { return stride <= kMaxStride; });
}

/// Whether the node is attention whose queries can be selected as its results are.
bool selects_queries(const Node& node, const Selection& selection) {
  const auto* op = node.op().as<FusedAttention>();
  return op != nullptr && node.output_count() == 1 && !op->causal &&
         selection.axes == Extents{-2} && op->output_layout != HeadLayout::SequenceFirst &&
         op->views[FusedAttention::kQuery].layout != HeadLayout::SequenceFirst;
}

/// Whether all but one of the value's readers make this selection already.
bool has_one_full_reader(const Value* value, const Selection& selection) {
  const auto reads_more = [&](const Use& use) { return read_selection(*use.node) != selection; };
  return !value->is_graph_output() && std::ranges::count_if(value->uses(), reads_more) <= 1;
}

/// Whether moving the selection up from here would reach a layer. Elsewhere it only adds copies.
bool saves_products(const Value* value, const Selection& selection, int depth = 0) {
  constexpr int kMaxDepth = 12;
  const Node* node = value->producer();
  if (node == nullptr || depth > kMaxDepth || (depth > 0 && !has_one_full_reader(value, selection)))
    return false;
  if (absorbs_steps(*node, selection) || selects_queries(*node, selection)) return true;
  const std::size_t count = row_inputs(*node, selection);
  // Left behind a DequantizeLinear, it would keep the layer that it has passed from running in
  // int8.
  if (count > 0 && depth == 0 && dequantizes(*node)) return true;
  if (count > 0 && is_any_of<MatMul, Conv>(*node)) return true;
  return std::any_of(node->inputs().begin(), node->inputs().begin() + count,
                     [&](const Value* input) {
                       return input != nullptr && saves_products(input, selection, depth + 1);
                     });
}

Rewrite stride_further(const Node& node, const Selection& selection, Patch& patch) {
  Conv conv = *node.op().as<Conv>();
  const std::int64_t spatial_rank = rank_of(node.output()) - 2;
  conv.window.strides.resize(spatial_rank, 1);
  for (std::size_t i = 0; i < selection.axes.size(); ++i) {
    conv.window.strides[spatial_rank + selection.axes[i]] *= selection.steps[i];
  }
  return patch.add(conv, node.inputs());
}

struct PushSelection {
  Capture data;
  Pattern pattern() const {
    return op_starting<Gather, Slice>(
        node_where([](const Node& /*any*/) { return true; }).as(data));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<Selection> selection = read_selection(match.root());
    if (!selection || !saves_products(match[data], *selection)) return decline();
    const Node& node = match.node(data);
    if (absorbs_steps(node, *selection)) return stride_further(node, *selection, patch);

    std::vector<Value*> inputs = node.inputs();
    const bool attends = selects_queries(node, *selection);
    const std::size_t count = attends ? inputs.size() : row_inputs(node, *selection);
    for (std::size_t slot = 0; slot < count; ++slot) {
      if (attends && slot >= FusedAttention::kKey && slot < FusedAttention::kFirstOperand) continue;
      Value*& input = inputs[slot];
      const auto is_repeated = [&](std::int64_t axis) {
        return size_at(input, axis) == 1 && size_at(match[data], axis) != 1;
      };
      const auto is_whole = [&](std::int64_t axis) {
        return rank_of(input) >= -axis &&
               (selection->takes_an_edge() || size_at(input, axis) == size_at(match[data], axis));
      };
      if (input == nullptr || std::ranges::all_of(selection->axes, is_repeated)) continue;
      if (!std::ranges::all_of(selection->axes, is_whole))
        return decline("an operand may be broadcast along the axis");
      input = selection->apply(input, match.root(), patch);
    }
    return selection->as_result_of(match.root(), patch.add_helper(node.op(), inputs, &node), patch);
  }
};

/// Where only some rows of its codes and scales are read, a quantization is repeated for each
/// reader on just those. The copies then merge.
struct SelectBeforeQuantizing {
  Capture data;
  Pattern pattern() const { return op_starting<Gather, Slice>(data); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node* node = match[data]->producer();
    const auto* op = node != nullptr ? node->op().as<FusedRowQuantization>() : nullptr;
    const auto selection = op != nullptr ? read_selection(match.root()) : std::nullopt;
    if (!selection || std::ranges::max(selection->axes) >= op->axis) return decline();
    const std::vector<Value*> outputs = node->outputs();
    const auto selects = [&](const Use& use) { return read_selection(*use.node) == selection; };
    for (const Value* output : outputs) {
      if (output->is_graph_output() || !std::ranges::all_of(output->uses(), selects))
        return decline();
    }
    std::vector<Value*> inputs = node->inputs();
    inputs[0] = selection->apply(inputs[0], match.root(), patch);
    const Node& copy = *patch.add_helper(*op, inputs, node, outputs.size())->producer();
    Value* result = copy.output(std::ranges::find(outputs, match[data]) - outputs.begin());
    return selection->as_result_of(match.root(), result, patch);
  }
};

/// A strided 1x1 convolution reads a fraction of its input. That becomes a Slice, which moves on.
struct ExposeStride {
  Capture x;
  Pattern pattern() const {
    return node_where([](const Node& node) { return is_pointwise(node) && is_strided(node); }, x);
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    Conv conv = *match.root().op().as<Conv>();
    const Extents strides = std::exchange(conv.window.strides, {});
    Selection selection{
        {}, std::nullopt, Extents(strides.size(), 0), Extents(strides.size(), INT64_MAX), strides};
    for (std::int64_t axis = -std::ssize(strides); axis < 0; ++axis) selection.axes.push_back(axis);

    const auto reads_the_same = [&](const Use& use) {
      const Node& reader = *use.node;
      if (is_pointwise(reader))
        return use.slot == 0 && reader.op().as<Conv>()->window.strides == strides;
      return read_selection(reader) == selection;
    };
    if (match[x]->is_graph_output() || !std::ranges::all_of(match[x]->uses(), reads_the_same) ||
        !saves_products(match[x], selection)) {
      return decline();
    }
    std::vector<Value*> inputs = match.root().inputs();
    inputs[0] = selection.apply(match[x], match.root(), patch);
    return patch.add(conv, inputs);
  }
};

void push_up(Graph& graph, PassRecord& record) {
  // A residual block's input is selected once on each path, and can move on when those are merged.
  constexpr int kMaxRounds = 16;
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::size_t before = record.changes;
    apply_rules({make_rule<PushSelection>(), make_rule<SelectBeforeQuantizing>(),
                 make_rule<ExposeStride>()},
                graph, record);
    if (record.changes == before) return;
    PassRecord merged;
    merge_duplicates().run(graph, merged);
  }
}

}  // namespace

Pass compute_only_what_is_read() {
  return {"push-selections",
          "Moves Gather, Slice and strides up through nodes that work row by row.", push_up};
}

}  // namespace ingot
