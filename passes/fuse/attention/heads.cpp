// Lets attention read and write its heads where its neighbours have them, and keep the cache.
#include "ir/ops/fused/attention.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/fuse/attention/axis_order.h"
#include "passes/fuse/attention/sources.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

using enum HeadView::Axis;
using Attention = FusedAttention;

/// A later tensor that holds attention's result, and the layout in which it does.
struct Destination {
  Value* value;
  HeadLayout layout;
  /// Takes that layout to the tensor's shape. Empty if that has the layout's shape or is a matrix.
  Extents reshape;
  std::vector<const Node*> skipped;
};

std::optional<Extents> reshape_between(const Dims& stored, const Dims& wanted) {
  if (wanted == stored || wanted == Dims{stored[0] * stored[1], stored[2]}) return Extents{};
  std::optional<Extents> shape;
  if (wanted.size() > 2 && wanted[0] == stored[0] && wanted[1] == stored[1]) {
    shape = to_extents({wanted.begin() + 2, wanted.end()});
  }
  if (shape) shape->insert(shape->begin(), {0, 0});
  return shape;
}

Destination find_destination(Value* result, HeadLayout layout, const Dims& heads) {
  Destination best{result, layout};
  AxisOrder order(layout, heads);
  std::vector<const Node*> skipped;
  for (const Node* node = result->sole_reader(); node != nullptr;) {
    if (const auto* transpose = node->op().as<Transpose>()) {
      const Dims& shape = *node->input(0)->type.shape;
      if (!order.transpose(shape, transpose->permutation(std::ssize(shape)))) break;
    } else if (!node->op().has(Trait::Reshapes) || !node->output()->type.shape) {
      break;
    }
    skipped.push_back(node);
    for (const HeadLayout joined : {HeadLayout::Joined, HeadLayout::SequenceFirst}) {
      const Dims stored = stored_dims(joined, heads);
      const auto reshape = reshape_between(stored, *node->output()->type.shape);
      if (!reshape || !order.view(joined, stored)) continue;
      best = {node->output(), joined, *reshape, skipped};
      break;
    }
    node = node->output()->sole_reader();
  }
  return best;
}

/// What one node would absorb. It changes the graph only in `commit`.
class Absorption {
 public:
  Absorption(const Node& node, const Attention& op)
      : node_(node),
        op_(op),
        destination_(
            find_destination(node.output(), op.output_layout, op.result_dims(node.operands()))) {
    for (std::size_t slot = 0; slot < sources_.size(); ++slot) {
      sources_[slot] = {node.input(slot), op.views[slot]};
      trace(slot, slot != Attention::kQuery);
      if (slot == Attention::kQuery) continue;
      // Repeated heads may also be what broadcasts a single head of queries.
      const std::optional<Dims>& own = sources_[slot].value->type.shape;
      if (own && own->size() == 4 && (*own)[1] == op.result_dims(node.operands())[1]) {
        sources_[slot] = skip_repetition(sources_[slot]);
      }
      trace(slot, true);
    }
    take_cache();
    trace(Attention::kKey, false);
    trace(Attention::kValue, false);
  }

  std::size_t skipped_nodes() const {
    std::size_t count =
        destination_.skipped.size() + (present_[Attention::kKey] != nullptr ? 1 : 0);
    for (const HeadSource& source : sources_) count += source.skipped.size();
    return count;
  }

  void commit(Graph& graph) const {
    const auto add = [&](Operator op, std::vector<Value*> inputs) {
      return graph.add_node({std::move(op), std::move(inputs)}, &node_).output();
    };
    const auto reshaped = [&](Value* value, const Extents& shape) {
      return add(Reshape{}, {value, graph.add_constant(Tensor::vector(shape))});
    };
    Attention op = op_;
    op.output_layout = destination_.layout;
    std::vector<Value*> inputs = node_.inputs();
    const bool has_cache = present_[Attention::kKey] != nullptr;
    if (has_cache) inputs.resize(std::max(inputs.size(), Attention::kFirstOperand));
    for (std::size_t slot = 0; slot < sources_.size(); ++slot) {
      const HeadSource& source = sources_[slot];
      const Dims& shape = *source.value->type.shape;
      op.views[slot] = source.view;
      op.scale = static_cast<float>(op.scale * source.scale);
      inputs[slot] = source.value;
      if (has_columns(source.view.layout) && shape.size() > 3) {
        inputs[slot] =
            reshaped(source.value, {0, 0, product(std::span(shape).subspan(2)).number()});
      }
      if (past_[slot] != nullptr) inputs[Attention::past_of(slot)] = past_[slot];
    }
    const Node& fused = graph.add_node({op, inputs, has_cache ? 3U : 1U, origins()}, &node_);

    Value* result = fused.output();
    if (!destination_.reshape.empty()) {
      result = reshaped(result, destination_.reshape);
    } else if (destination_.value->type.shape->size() == 2) {
      result = add(Flatten{.axis = 2}, {result});
    }
    result->origin = destination_.value->origin;
    graph.replace_uses(destination_.value, result);
    for (std::size_t slot = Attention::kKey; slot < fused.output_count(); ++slot) {
      fused.output(slot)->origin = present_[slot]->origin;
      for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
        if (graph.outputs()[i].value == present_[slot]) graph.set_output(i, fused.output(slot));
      }
    }
    graph.erase_if_unread(destination_.value);
  }

 private:
  /// Keys in a cache must stay as they are, and values always.
  void trace(std::size_t slot, bool stops_at_outputs) {
    const bool takes_scale = slot != Attention::kValue && present_[slot] == nullptr;
    sources_[slot] = trace_heads(sources_[slot], {takes_scale, stops_at_outputs});
  }

  static const Node* appending_node(const Value* all) {
    const Node* node = all->producer();
    const Concat* concat = node != nullptr ? node->op().as<Concat>() : nullptr;
    const bool appends = concat != nullptr && node->inputs().size() == 2 &&
                         normalize_axis(concat->axis, 4) == kSequence &&
                         node->input(0)->type.shape && node->input(1)->type.shape;
    return appends ? node : nullptr;
  }

  /// Only outputs of the graph are served from the cache. Other readers may come before attention.
  void take_cache() {
    for (const std::size_t slot : {Attention::kKey, Attention::kValue}) {
      const Value* all = sources_[slot].value;
      if (sources_[slot].view.layout != HeadLayout::Split || all->producer() == nullptr) return;
      const auto reads_elements = [](const Use& use) {
        return !use.node->op().has(Trait::ReadsShapeOnly);
      };
      if (std::ranges::count_if(all->uses(), reads_elements) > 1 ||
          (!all->is_graph_output() && appending_node(all) == nullptr)) {
        return;
      }
    }
    for (const std::size_t slot : {Attention::kKey, Attention::kValue}) {
      HeadSource& source = sources_[slot];
      present_[slot] = source.value;
      if (const Node* concat = appending_node(source.value)) {
        past_[slot] = concat->input(0);
        source.value = concat->input(1);
        source.skipped.push_back(concat);
      }
    }
  }

  std::vector<std::string> origins() const {
    std::vector<std::string> names = node_.origins;
    const auto inherit = [&](const std::vector<const Node*>& nodes) {
      for (const Node* node : nodes) {
        for (const std::string& name : node->origins) {
          if (std::ranges::count(names, name) == 0) names.push_back(name);
        }
      }
    };
    for (const HeadSource& source : sources_) inherit(source.skipped);
    inherit(destination_.skipped);
    return names;
  }

  const Node& node_;
  Attention op_;
  Destination destination_;
  /// By the slot of the queries, keys and values.
  std::array<HeadSource, 3> sources_{};
  std::array<Value*, 3> past_{};
  std::array<Value*, 3> present_{};
};

/// The node's operator, then its equals that take a stack of heads as several batch items. The
/// numbers of heads to try come from the shapes that the queries had.
std::vector<Attention> readings_of(const Node& node) {
  const Attention& op = *node.op().as<Attention>();
  std::vector<Attention> readings{op};
  const Dims& queries = *node.input(0)->type.shape;
  const auto is_plain_stack = [&](std::size_t slot) {
    return op.views[slot].layout == HeadLayout::Stacked && op.views[slot].heads == 0 &&
           node.input(slot)->type.shape->front() == queries[0];
  };
  for (std::size_t slot = 0; slot < node.inputs().size(); ++slot) {
    if (node.input(slot) == nullptr) continue;
    const Dims& shape = *node.input(slot)->type.shape;
    if (slot < op.views.size() ? !is_plain_stack(slot) : shape.size() > 2 && shape[0] != 1) {
      return readings;
    }
  }
  constexpr int kLongestSearch = 6;
  std::set<std::int64_t> counts;
  const Value* value = node.input(0);
  for (int i = 0; i < kLongestSearch && value != nullptr && value->type.shape; ++i) {
    for (const Dim& size : *value->type.shape) {
      for (const Dim& count : {size, queries[2] == 0 ? size : floor_divide(size, queries[2])}) {
        if (count.is_number() && count.number() > 0) counts.insert(count.number());
      }
    }
    value = value->producer() != nullptr ? value->producer()->input(0) : nullptr;
  }
  for (const std::int64_t heads : counts) {
    if (floor_divide(queries[0], heads) * heads != queries[0]) continue;
    readings.push_back(op);
    for (HeadView& view : readings.back().views) view.heads = heads;
  }
  return readings;
}

void absorb_heads(Graph& graph, PassRecord& record) {
  std::vector<const Node*> blocks;
  for (const Node& node : graph.nodes()) {
    if (node.op().is<Attention>() && node.output_count() == 1 && node.output()->type.shape &&
        node.output()->is_read()) {
      blocks.push_back(&node);
    }
  }
  for (const Node* node : blocks) {
    std::vector<Absorption> options;
    for (const Attention& op : readings_of(*node)) options.emplace_back(*node, op);
    const auto best = std::ranges::max_element(options, {}, &Absorption::skipped_nodes);
    if (best->skipped_nodes() == 0) continue;
    best->commit(graph);
    ++record.changes;
  }
}

}  // namespace

Pass absorb_attention_heads() {
  return {"attention-heads",
          "Folds the splitting and joining of heads, and the key-value cache, into attention.",
          absorb_heads};
}

}  // namespace ingot
