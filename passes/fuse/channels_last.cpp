// Convolutions run fastest on [batch, ..., channels]. Each is rebuilt between two transposes, and
// every later node that can work in that layout takes the transpose behind it along, so that the
// pairs cancel.
#include <ranges>

#include "ir/ops/fused/group_statistics.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "ir/ops/fused/products.h"
#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/ops/vision/resize.h"
#include "ir/strided_copy.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/rebuild.h"
#include "passes/simplify/passes.h"
#include "passes/simplify/permuted_node.h"

namespace ingot {
namespace {

/// The channels-last value that this one is transposed from, if there is one.
Value* channels_last_source(const Value* value) {
  const Node* producer = value != nullptr ? value->producer() : nullptr;
  const auto* transpose = producer != nullptr ? producer->op().as<Transpose>() : nullptr;
  if (transpose == nullptr || rank_of(value) < 3) return nullptr;
  return transpose->perm == to_channels_first(rank_of(value)) ? producer->input(0) : nullptr;
}

/// A node's channels-last form, and which of its inputs are in that layout too.
struct Conversion {
  Operator op;
  std::function<bool(std::size_t slot)> has_layout;
  std::map<std::size_t, Tensor> parameters;  ///< As in PermutedNode.
};

bool every_slot(std::size_t /*slot*/) { return true; }

template <class Convolution>
std::optional<Conversion> convert_convolution(Convolution conv) {
  if (conv.channels_last) return std::nullopt;
  conv.channels_last = true;
  return Conversion{
      conv, [](std::size_t slot) { return slot == 0 || slot >= Convolution::kFirstOperand; }};
}

std::optional<Conversion> find_conversion(const Node& node) {
  const Operator& op = node.op();
  if (const auto* conv = op.as<FusedConv>()) return convert_convolution(*conv);
  if (const auto* conv = op.as<FusedConvTranspose>()) return convert_convolution(*conv);
  if (op.is<FusedPool>() && !op.as<FusedPool>()->channels_last) {
    FusedPool pool = *op.as<FusedPool>();
    // oneDNN pools int8 in no other layout.
    if (!pool.input && channels_last_source(node.input(0)) == nullptr) return std::nullopt;
    pool.channels_last = true;
    return Conversion{pool, every_slot};
  }
  if (const auto* statistics = op.as<FusedGroupStatistics>()) {
    if (statistics->channels_last) return std::nullopt;
    return Conversion{FusedGroupStatistics{statistics->groups, statistics->epsilon, true},
                      [](std::size_t slot) { return slot == 0; }};
  }
  const std::int64_t rank = rank_of(node.output());
  const auto follows = [&](const Value* input) {
    return channels_last_source(input) != nullptr && rank_of(input) == rank;
  };
  if (std::ranges::none_of(node.data_inputs(), follows)) return std::nullopt;
  const auto* rows = op.as<FusedRowQuantization>();
  const bool takes_whole_samples = rows != nullptr && rows->axis <= 1 - rank;
  if (op.has(Trait::Elementwise) || takes_whole_samples || op.is<DynamicQuantizeLinear>())
    return Conversion{op, every_slot};
  if (permutable_rank(node) != rank) return std::nullopt;
  const PermutedNode permuted = permuted_node(node, to_channels_last(rank));
  return Conversion{permuted.op,
                    [count = node.data_inputs().size()](std::size_t slot) { return slot < count; },
                    permuted.parameters};
}

class LayoutChanger {
 public:
  explicit LayoutChanger(Graph& graph) : graph_(graph) {}

  bool convert(const Node& node) {
    if (node.op().is<Shape>()) return read_shape_at_source(node);
    const std::int64_t rank = node.output_count() > 0 ? rank_of(node.output()) : -1;
    const std::optional<Conversion> conversion = rank >= 3 ? find_conversion(node) : std::nullopt;
    if (!conversion) return false;
    // An epilogue's operand may have raised the rank above the data's.
    if (is_any_of<FusedConv, FusedConvTranspose, FusedPool>(node) && rank_of(node.input(0)) != rank)
      return false;
    std::vector<Value*> inputs = node.inputs();
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
      if (inputs[slot] != nullptr && conversion->has_layout(slot)) {
        inputs[slot] = to_last(inputs[slot], rank, node);
      }
    }
    set_parameters(graph_, conversion->parameters, inputs);
    rebuild_node(
        graph_, node, conversion->op, inputs,
        [&](Value* fresh, const Value& /*old*/, const Node& before) {
          if (rank_of(fresh) == 0) return fresh;
          fresh->origin.permutation = permuted_origin(fresh->origin, rank);
          return graph_.add_node({Transpose{to_channels_first(rank)}, {fresh}}, &before).output();
        });
    return true;
  }

 private:
  static Permutation permuted_origin(const ValueOrigin& origin, std::int64_t rank) {
    return origin.permutation.empty() ? to_channels_last(rank)
                                      : permute(origin.permutation, to_channels_last(rank));
  }

  /// Otherwise a Shape would keep the transpose alive.
  bool read_shape_at_source(const Node& node) {
    Value* source = channels_last_source(node.input(0));
    if (source == nullptr) return false;
    // Asked about a tensor whose sizes are the source's axes, the node tells which of them it
    // reads.
    const Type axes{ElementType::U8, to_dims(to_channels_first(rank_of(node.input(0))))};
    const std::optional<Tensor> picked = node.op().infer(Operands({{&axes}}, 1))[0].known_tensor();
    if (!picked) return false;
    Value* sizes = graph_.add_node({Shape{}, {source}, 1, node.origins}, &node).output();
    rebuild_node(graph_, node, Gather{}, {sizes, graph_.add_constant(*picked)},
                 [](Value* fresh, const Value& /*old*/, const Node& /*before*/) { return fresh; });
    return true;
  }

  /// The value as it broadcasts to channels-last data of this rank.
  Value* to_last(Value* value, std::int64_t rank, const Node& reader) {
    const std::int64_t own_rank = rank_of(value);
    if (own_rank == 0 || value->type.extents() == Extents{1}) return value;
    if (Value* source = channels_last_source(value); source != nullptr && own_rank == rank)
      return source;
    Value*& twin = twins_[{value->id(), rank}];
    if (twin != nullptr) return twin;
    if (const Tensor* constant = value->constant()) {
      Extents shape = constant->shape();
      shape.insert(shape.begin(), rank - own_rank, 1);
      return twin =
                 graph_.add_constant(transposed(constant->reshaped(shape), to_channels_last(rank)));
    }
    Value* full = value;
    if (own_rank < rank) {
      Value* axes = graph_.add_constant(Tensor::vector(identity_permutation(rank - own_rank)));
      full = graph_.add_node({Unsqueeze{}, {value, axes}}, &reader).output();
    }
    twin = graph_.add_node({Transpose{to_channels_last(rank)}, {full}}, &reader).output();
    if (own_rank == rank) {
      twin->origin = value->origin;
      twin->origin.permutation = permuted_origin(value->origin, rank);
    }
    return twin;
  }

  Graph& graph_;
  std::map<std::pair<std::size_t, std::int64_t>, Value*> twins_;
};

/// The resizes that lead to nothing that wants channels last. A model's last one enlarges its
/// result, which is cheaper to transpose while it is small.
std::set<const Node*> closing_resizes(const Graph& graph) {
  std::set<const Node*> closing;
  std::set<const Node*> wanting;
  for (const Node& node : std::views::reverse(graph.nodes())) {
    bool wants = is_any_of<FusedConv, FusedConvTranspose, Transpose>(node);
    for (const Value* output : node.outputs()) {
      for (const Use& use : output->uses()) wants = wants || wanting.contains(use.node);
    }
    if (wants) wanting.insert(&node);
    if (!wants && node.op().is<Resize>()) closing.insert(&node);
  }
  return closing;
}

void convert_all(Graph& graph, PassRecord& record) {
  LayoutChanger changer(graph);
  const std::set<const Node*> left_alone = closing_resizes(graph);
  for (const Node& node : graph.nodes())
    record.changes += !left_alone.contains(&node) && changer.convert(node) ? 1 : 0;
  PassRecord cleanup;
  remove_dead_code().run(graph, cleanup);
}

}  // namespace

Pass use_channels_last() {
  return {"channels-last",
          "Keeps images as [batch, ..., channels] from one convolution to the next.", convert_all};
}

}  // namespace ingot
