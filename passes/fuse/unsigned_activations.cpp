// The int8 nodes take u8. An s8 code and its zero point, both plus 128, mean the same in u8.
#include <unordered_map>

#include "ir/ops/convolution/pool.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

/// The parameters of the u8 twin, if the node is a T on s8 codes.
template <class T>
std::optional<Quantization> unsigned_parameters(const Node& node) {
  return node.op().is<T>() ? quantization_of(node, ElementType::I8) : std::nullopt;
}

bool only_selects(const Node& node) {
  return (node.op().has(Trait::SelectsElements) || node.op().is<MaxPool>()) &&
         node.output_count() == 1 && node.input(0)->type.is_tensor();
}

class UnsignedTwins {
 public:
  explicit UnsignedTwins(Graph& graph) : graph_(graph) {}

  Value* add(Operator op, Value* data, const Quantization& parameters, const Node& before,
             std::vector<std::string> origins = {}) {
    Value* scale = graph_.add_constant(Tensor::scalar(parameters.scale));
    Value* zero_point =
        graph_.add_constant(Tensor::scalar(static_cast<std::uint8_t>(parameters.zero_point)));
    return graph_
        .add_node({std::move(op), {data, scale, zero_point}, 1, std::move(origins)}, &before)
        .output();
  }

  /// The codes plus 128. The s8 ones stay for as long as something else reads them.
  Value* of(Value* codes, int depth = 0) {
    if (const auto known = twins_.find(codes); known != twins_.end()) return known->second;
    return twins_[codes] = make(codes, depth);
  }

 private:
  Value* make(Value* codes, int depth) {
    constexpr int kMaxDepth = 16;
    if (codes->constant() != nullptr)
      return graph_.add_constant(with_other_sign(*codes->constant()));
    const Node* producer = codes->producer();
    if (producer == nullptr) return shifted(codes, graph_.nodes().front());
    if (const auto parameters = unsigned_parameters<QuantizeLinear>(*producer)) {
      Value* twin =
          add(QuantizeLinear{}, producer->input(0), *parameters, *producer, producer->origins);
      twin->origin = producer->input(0)->origin;
      return twin;
    }
    if (depth == kMaxDepth || !only_selects(*producer)) {
      return shifted(codes, *std::next(Graph::position_of(*producer)));
    }
    NodeSpec twin = producer->spec();
    for (std::size_t i = 0; i < producer->data_inputs().size(); ++i)
      twin.inputs[i] = of(twin.inputs[i], depth + 1);
    return graph_.add_node(std::move(twin), producer).output();
  }

  /// For codes from elsewhere, such as the model's input. A scale of one makes both steps exact.
  Value* shifted(Value* codes, const Node& before) {
    Value* one = graph_.add_constant(Tensor::scalar(1.0F));
    Value* numbers = graph_.add_node({DequantizeLinear{}, {codes, one}}, &before).output();
    return add(QuantizeLinear{}, numbers, {1, -INT8_MIN}, before);
  }

  Graph& graph_;
  std::unordered_map<const Value*, Value*> twins_;
};

void make_unsigned(Graph& graph, PassRecord& record) {
  UnsignedTwins twins(graph);
  std::vector<Value*> replaced;
  for (const Node& node : graph.nodes()) {
    const std::optional<Quantization> parameters = unsigned_parameters<DequantizeLinear>(node);
    if (!parameters || node.input(0)->constant() != nullptr || !node.output()->is_read()) continue;
    Value* real =
        twins.add(DequantizeLinear{}, twins.of(node.input(0)), *parameters, node, node.origins);
    real->origin = node.output()->origin;
    graph.replace_uses(node.output(), real);
    replaced.push_back(node.output());
  }
  for (Value* value : replaced) graph.erase_if_unread(value);
  record.changes += replaced.size();
}

}  // namespace

Pass use_unsigned_activations() {
  return {"unsigned-activations", "Turns s8 activations into u8 ones of the same meaning.",
          make_unsigned};
}

}  // namespace ingot
