// One matrix product for those of attention's queries, keys and values that project the same data.
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/rotary.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/shape/concat.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/rebuild.h"

namespace ingot {
namespace {

/// A dynamically quantized layer multiplies by its rows' scales, and only then adds its bias.
constexpr std::size_t kRowScale = FusedLayer::kFirstOperand;
constexpr std::size_t kLateBias = kRowScale + 1;

/// A weights-only product has a row of weights for each channel.
std::int64_t channel_axis_of(const Node& projection) {
  const auto* op = projection.op().as<FusedMatMul>();
  return op != nullptr ? op->channel_axis() : 0;
}

std::int64_t channels_of(const Node& projection) {
  return projection.input(FusedLayer::kWeights)->constant()->shape()[channel_axis_of(projection)];
}

bool scales_rows(const Node& projection) {
  const Epilogue& epilogue = projection.op().as<FusedMatMul>()->epilogue;
  const auto is = [&](std::size_t step, EpilogueStep::Kind kind) {
    return epilogue.steps[step].kind == kind && !epilogue.steps[step].operand;
  };
  if (epilogue.output || epilogue.steps.empty() || epilogue.steps.size() > 2 ||
      !is(0, EpilogueStep::Kind::Multiply)) {
    return false;
  }
  const Value* scale = projection.input(kRowScale);
  if (rank_of(scale) < 1 || scale->type.shape->back() != 1) return false;
  return epilogue.steps.size() == 1 ||
         (is(1, EpilogueStep::Kind::Add) &&
          projection.input(kLateBias)->type.extents() == Extents{channels_of(projection)});
}

/// The rotary embedding that makes the input for this node alone, or null.
const Node* rotary_before(const Node& attention, std::size_t slot) {
  const Value* value = attention.input(slot);
  const Node* node = value->producer();
  return node != nullptr && node->op().is<FusedRotary>() && value->sole_reader() != nullptr
             ? node
             : nullptr;
}

Value* projected(const Node& attention, std::size_t slot) {
  const Node* rotary = rotary_before(attention, slot);
  return rotary != nullptr ? rotary->input(0) : attention.input(slot);
}

/// Null unless a product with constants makes the input, for this node alone, and does no more than
/// scale its rows.
const Node* projection_of(const Node& attention, std::size_t slot) {
  const Value* value = projected(attention, slot);
  const Node* node = value->producer();
  if (node == nullptr || !is_any_of<FusedMatMul, FusedWeightsOnlyMatMul>(*node) ||
      value->sole_reader() == nullptr ||
      !has_columns(attention.op().as<FusedAttention>()->views[slot].layout)) {
    return nullptr;
  }
  for (std::size_t i = FusedLayer::kWeights; i < node->inputs().size(); ++i) {
    const Value* input = node->input(i);
    if (i != kRowScale && input != nullptr && input->constant() == nullptr) return nullptr;
  }
  if (const auto* op = node->op().as<FusedWeightsOnlyMatMul>()) {
    return op->epilogue.empty() ? node : nullptr;
  }
  return node->op().as<FusedMatMul>()->epilogue.empty() || scales_rows(*node) ? node : nullptr;
}

bool can_merge(const Node& a, const Node& b) {
  if (a.input(FusedLayer::kData) != b.input(FusedLayer::kData)) return false;
  if (!a.op().is<FusedMatMul>() || !b.op().is<FusedMatMul>()) return a.op() == b.op();
  const auto& first = *a.op().as<FusedMatMul>();
  const auto& second = *b.op().as<FusedMatMul>();
  return first.input == second.input && first.transposed_weights == second.transposed_weights &&
         a.input(kRowScale) == b.input(kRowScale);
}

class Merger {
 public:
  explicit Merger(Graph& graph) : graph_(graph) {}

  bool merge(const Node& attention) {
    std::vector<std::size_t> slots;
    for (const std::size_t first : {FusedAttention::kQuery, FusedAttention::kKey}) {
      if (slots.size() < 2) slots = slots_alike(attention, first);
    }
    if (slots.size() < 2) return false;

    FusedAttention op = *attention.op().as<FusedAttention>();
    std::vector<const Node*> parts;
    std::vector<std::string> origins;
    std::int64_t channels = 0;
    for (const std::size_t slot : slots) {
      const Node& part = *parts.emplace_back(projected(attention, slot)->producer());
      origins.insert(origins.end(), part.origins.begin(), part.origins.end());
      channels += channels_of(part);
    }
    std::vector inputs{parts[0]->input(FusedLayer::kData)};
    for (std::size_t slot = FusedLayer::kWeights; slot < FusedLayer::kFirstOperand; ++slot) {
      inputs.push_back(joined(parts, slot, channels));
    }
    inputs.push_back(parts[0]->input(kRowScale));
    inputs.push_back(joined(parts, kLateBias, channels));
    while (inputs.back() == nullptr) inputs.pop_back();
    const Node* fullest = std::ranges::max(
        parts, {}, [](const Node* part) { return part->input(kLateBias) != nullptr; });
    Value* merged = graph_.add_node({fullest->op(), inputs, 1, origins}, &attention).output();

    inputs = attention.inputs();
    for (std::int64_t offset = 0; const std::size_t slot : slots) {
      if (const Node* rotary = rotary_before(attention, slot)) {
        NodeSpec spec = rotary->spec();
        FusedRotary moved = *rotary->op().as<FusedRotary>();
        moved.view.offset += offset;
        spec.op = moved;
        spec.inputs[0] = merged;
        inputs[slot] = graph_.add_node(std::move(spec), &attention).output();
      } else {
        op.views[slot].offset += offset;
        inputs[slot] = merged;
      }
      offset += channels_of(*projected(attention, slot)->producer());
    }
    rebuild_node(graph_, attention, op, inputs,
                 [](Value* fresh, const Value& /*old*/, const Node& /*before*/) { return fresh; });
    graph_.erase_if_unread(attention.output());
    return true;
  }

 private:
  static std::vector<std::size_t> slots_alike(const Node& attention, std::size_t first) {
    std::vector<std::size_t> slots;
    const Node* model = projection_of(attention, first);
    for (std::size_t slot = first; model != nullptr && slot <= FusedAttention::kValue; ++slot) {
      const Node* other = projection_of(attention, slot);
      if (other != nullptr && can_merge(*model, *other)) slots.push_back(slot);
    }
    return slots;
  }

  /// The parts' constants side by side, with zeros for one that lacks it. Layers that shared their
  /// constants still do.
  Value* joined(const std::vector<const Node*>& parts, std::size_t slot, std::int64_t channels) {
    const auto present =
        std::ranges::find_if(parts, [&](const Node* part) { return part->input(slot) != nullptr; });
    if (present == parts.end()) return nullptr;
    const Tensor& sample = *(*present)->input(slot)->constant();
    const std::int64_t axis = slot == FusedLayer::kWeights ? channel_axis_of(*parts[0]) : 0;
    Extents key{axis};
    for (const Node* part : parts) {
      const Value* given = part->input(slot);
      key.push_back(given != nullptr ? static_cast<std::int64_t>(given->id()) : -1);
      key.push_back(channels_of(*part));
    }
    Value*& result = joined_[key];
    if (result != nullptr) return result;

    Extents shape = sample.shape();
    std::vector<Datum> pieces;
    for (const Node* part : parts) {
      shape[axis] = channels_of(*part);
      const Value* given = part->input(slot);
      pieces.emplace_back(given != nullptr ? *given->constant()
                                           : Tensor::zeros(sample.type(), shape));
    }
    shape[axis] = channels;
    Datum whole = Tensor::uninitialized(sample.type(), shape);
    std::vector<const Datum*> inputs;
    for (const Datum& piece : pieces) inputs.push_back(&piece);
    Concat{axis}.evaluate(Inputs(inputs), Outputs(std::array{&whole}));
    return result = graph_.add_constant(whole.tensor());
  }

  Graph& graph_;
  std::map<Extents, Value*> joined_;
};

void merge_projections(Graph& graph, PassRecord& record) {
  Merger merger(graph);
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    const Node& node = *next++;
    if (node.op().is<FusedAttention>() && node.output()->is_read() && merger.merge(node)) {
      ++record.changes;
    }
  }
}

}  // namespace

Pass merge_attention_projections() {
  return {"merge-projections",
          "Computes attention's queries, keys and values in one matrix product.",
          merge_projections};
}

}  // namespace ingot
