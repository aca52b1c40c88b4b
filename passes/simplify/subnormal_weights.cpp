// Weight decay leaves a trained model's dead channels with subnormal weights. Beside its other
// weights they add nothing, but each product with one takes a CPU a hundred times as long.
#include <cfloat>
#include <cmath>

#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// Nothing if there are none, or if all weights are so small that they may count.
std::optional<Tensor> without_subnormals(const Tensor& weights) {
  constexpr float kOrdinary = 1e-6F;
  const auto is_subnormal = [](float it) { return it != 0 && std::abs(it) < FLT_MIN; };
  if (weights.type() != ElementType::F32 ||
      std::ranges::none_of(weights.values<float>(), is_subnormal) ||
      std::ranges::none_of(weights.values<float>(),
                           [](float it) { return std::abs(it) > kOrdinary; })) {
    return std::nullopt;
  }
  Tensor result = weights.clone();
  std::ranges::replace_if(result.mutable_values<float>(), is_subnormal, 0.0F);
  return result;
}

void drop_subnormals(Graph& graph, PassRecord& record) {
  constexpr auto kLayers = std::to_array<std::string_view>(
      {"Conv", "ConvTranspose", "Gemm", "MatMul", "BatchNormalization"});
  for (Value* constant : graph.constants()) {
    const auto is_layer = [&](const Use& use) {
      return std::ranges::count(kLayers, use.node->op().name()) > 0;
    };
    if (constant->is_graph_output() || !constant->is_read() ||
        !std::ranges::all_of(constant->uses(), is_layer))
      continue;
    const std::optional<Tensor> weights = without_subnormals(*constant->constant());
    if (!weights) continue;
    graph.replace_uses(constant, graph.add_constant(*weights, constant->origin.tensor));
    graph.erase_if_unread(constant);
    ++record.changes;
  }
}

}  // namespace

Pass drop_subnormal_weights() {
  return {"drop-subnormal-weights",
          "Sets a layer's weights below 1e-38 to zero, if it has ordinary ones too.",
          drop_subnormals};
}

}  // namespace ingot
