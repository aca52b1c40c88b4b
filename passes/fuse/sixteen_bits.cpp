// Gives the layers that were chosen for it 16-bit weights.
#include "ir/convert.h"
#include "ir/int16.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/indexing/gather.h"
#include "ir/strided_copy.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

const Tensor* float_constant(const Node& node, std::size_t slot) {
  const Tensor* tensor = node.input(slot) != nullptr ? node.input(slot)->constant() : nullptr;
  return tensor != nullptr && tensor->type() == ElementType::F32 ? tensor : nullptr;
}

class Narrower {
 public:
  Narrower(const SixteenBits& choice, Graph& graph) : choice_(choice), graph_(graph) {}

  /// Nothing if the node stays as it is.
  std::optional<NodeSpec> narrowed(const Node& node) {
    const auto is_among = [&](const std::set<std::string>& names) {
      return std::ranges::any_of(node.origins,
                                 [&](const std::string& name) { return names.contains(name); });
    };
    if (is_among(choice_.kept)) return std::nullopt;
    if (const auto* op = node.op().as<FusedAttention>(); op != nullptr && choice_.has_attention) {
      FusedAttention attention = *op;
      attention.int16 = true;
      return NodeSpec{attention, node.inputs(), node.output_count(), node.origins};
    }
    if (!is_among(choice_.layers)) return std::nullopt;
    if (node.op().is<Gather>()) return table(node);
    if (const std::optional<FusedRecurrent> op = FusedRecurrent::of(node.op()))
      return recurrent(node, *op);
    return node.op().is<FusedConv>() || node.op().is<FusedMatMul>() ? layer(node) : std::nullopt;
  }

 private:
  /// Layers that share weights share these too.
  const Int16Weights& rounded(const Tensor& weights, const Permutation& order = {}) {
    const auto [entry, is_new] = rounded_.try_emplace({weights.data(), weights.shape(), order});
    if (is_new) {
      entry->second = {weights,
                       to_int16_weights(order.empty() ? weights : transposed(weights, order))};
    }
    return entry->second.second;
  }

  Value* stored_like(const Value* original, const Tensor& weights) {
    return graph_.add_constant(weights, original->origin.tensor);
  }

  std::optional<NodeSpec> layer(const Node& node) {
    const Tensor* weights = float_constant(node, FusedLayer::kWeights);
    if (weights == nullptr) return std::nullopt;
    NodeSpec spec = node.spec();
    Value*& slot = spec.inputs[FusedLayer::kWeights];
    if (choice_.is_bf16) {
      slot = stored_like(slot, convert(*weights, ElementType::BF16));
      return spec;
    }
    Permutation order;
    if (const auto* op = node.op().as<FusedMatMul>(); op != nullptr && !op->transposed_weights) {
      spec.op = FusedMatMul{*op, /*transposed_weights=*/true};
      order = {1, 0};
    }
    const auto& [codes, scales] = rounded(*weights, order);
    slot = stored_like(slot, codes);
    spec.inputs.resize(std::max(spec.inputs.size(), FusedLayer::kWeightScale + 1));
    spec.inputs[FusedLayer::kWeightScale] = graph_.add_constant(scales);
    return spec;
  }

  std::optional<NodeSpec> table(const Node& node) {
    const Tensor* table = float_constant(node, 0);
    const std::int64_t axis = node.op().as<Gather>()->axis;
    if (table == nullptr || table->rank() != 2 || (axis != 0 && axis != -2)) return std::nullopt;
    const auto& [codes, scales] = rounded(*table);
    return NodeSpec{FusedEmbedding{{.bits = 16, .depth = table->shape()[1]}},
                    {node.input(1), stored_like(node.input(0), codes), nullptr,
                     graph_.add_constant(scales.reshaped({scales.size(), 1}))},
                    1,
                    node.origins};
  }

  std::optional<NodeSpec> recurrent(const Node& node, const FusedRecurrent& op) {
    using enum RecurrentOptions::Input;
    if (float_constant(node, kW) == nullptr || float_constant(node, kR) == nullptr)
      return std::nullopt;
    NodeSpec spec{op, node.inputs(), node.output_count(), node.origins};
    spec.inputs.resize(FusedRecurrent::kRScale + 1);
    for (const auto& [slot, scale_slot] :
         {std::pair(kW, FusedRecurrent::kWScale), std::pair(kR, FusedRecurrent::kRScale)}) {
      // The directions share their scales, as taps do.
      const auto& [codes, scales] = rounded(*float_constant(node, slot), {1, 2, 0});
      spec.inputs[slot] = stored_like(node.input(slot), transposed(codes, {2, 0, 1}));
      spec.inputs[scale_slot] = graph_.add_constant(scales);
    }
    return spec;
  }

  const SixteenBits& choice_;
  Graph& graph_;
  /// Each entry keeps its source, whose address is in its key.
  std::map<std::tuple<const void*, Extents, Permutation>, std::pair<Tensor, Int16Weights>> rounded_;
};

void narrow(const SixteenBits& choice, Graph& graph, PassRecord& record) {
  Narrower narrower(choice, graph);
  std::vector<Node*> nodes;
  for (Node& node : graph.nodes()) nodes.push_back(&node);
  for (Node* node : nodes) {
    std::optional<NodeSpec> spec = narrower.narrowed(*node);
    if (!spec) continue;
    const Node& added = graph.add_node(std::move(*spec), node);
    for (std::size_t i = 0; i < node->output_count(); ++i) {
      added.output(i)->origin = node->output(i)->origin;
      graph.replace_uses(node->output(i), added.output(i));
    }
    graph.erase_if_unread(node->output());
    ++record.changes;
  }
}

}  // namespace

Pass use_sixteen_bits(const SixteenBits& choice) {
  return {"sixteen-bits", "Puts the layers that `quantize` chose for that into int16 or bf16.",
          [choice](Graph& graph, PassRecord& record) { narrow(choice, graph, record); }};
}

}  // namespace ingot
