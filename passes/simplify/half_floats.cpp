// CPUs compute f16 and bf16 in f32 anyway, so rounding between nodes only costs time and accuracy.
// The model's own Casts stay, because they may be meant to round.
#include <unordered_map>

#include "ir/convert.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "passes/rewrite/rebuild.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

bool is_half(const Value* value) {
  return value != nullptr && value->type.is_tensor() && kHalfFloats.contains(value->type.element);
}

class Widener {
 public:
  explicit Widener(Graph& graph) : graph_(graph) {}

  bool widen(const Node& node) {
    if (!should_widen(node)) return false;
    std::vector<Value*> inputs = node.inputs();
    for (Value*& input : inputs) {
      if (is_half(input)) input = wide_twin(input, node);
    }
    rebuild_node(graph_, node, node.op(), inputs,
                 [&](Value* fresh, const Value& old, const Node& before) {
                   if (fresh->type.element == old.type.element) return fresh;
                   Value* narrow = cast(fresh, old.type.element, before);
                   twins_[narrow] = fresh;
                   return narrow;
                 });
    return true;
  }

 private:
  bool should_widen(const Node& node) const {
    const Operator& op = node.op();
    if (std::ranges::none_of(node.inputs(), is_half) || !node.bodies.empty() ||
        op.has(Trait::Opaque) || is_any_of<BitCast, QuantizeLinear, DequantizeLinear>(node)) {
      return false;
    }
    // Moving data is exact in any type, so such a node only follows what is already wide.
    if (op.has(Trait::SelectsElements | Trait::ReadsShapeOnly) || op.is<Cast>()) {
      return std::ranges::any_of(node.inputs(),
                                 [&](const Value* input) {
                                   return twins_.contains(input) && input->producer() != nullptr;
                                 }) &&
             std::ranges::all_of(node.outputs(),
                                 [](const Value* output) { return output->type.is_tensor(); });
    }
    return !op.has(Trait::Containers) && op.signature().types.contains(ElementType::F32);
  }

  Value* cast(Value* value, ElementType type, const Node& before) {
    return graph_.add_node({Cast{.to = type}, {value}}, &before).output();
  }

  Value* wide_twin(Value* value, const Node& reader) {
    Value*& twin = twins_[value];
    if (twin != nullptr) return twin;
    twin = value->constant() != nullptr
               ? graph_.add_constant(convert(*value->constant(), ElementType::F32))
               : cast(value, ElementType::F32, reader);
    twin->origin = value->origin;
    return twin;
  }

  Graph& graph_;
  std::unordered_map<const Value*, Value*> twins_;
};

void widen_all(Graph& graph, PassRecord& record) {
  Widener widener(graph);
  for (const Node& node : graph.nodes()) record.changes += widener.widen(node) ? 1 : 0;
  erase_unread_nodes(graph);
}

}  // namespace

Pass widen_half_floats() {
  return {"widen-half", "Computes f16 and bf16 models in f32, between casts at their edges.",
          widen_all};
}

}  // namespace ingot
