#include "passes/quantize/prepare.h"

#include "ir/ops/convolution/conv.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/strided_copy.h"
#include "passes/quantize/layers.h"
#include "passes/rewrite/pattern.h"

namespace ingot {
namespace {

constexpr std::size_t kBiasSlot = 2;

/// Adds nodes in front of one that they take the place of.
class Respelling {
 public:
  explicit Respelling(const Layer& layer) : graph_(*layer.graph), node_(*layer.node) {}

  Value* constant(const Tensor& tensor) { return graph_.add_constant(tensor); }

  Value* add(Operator op, std::vector<Value*> inputs) {
    return graph_.add_node({std::move(op), std::move(inputs), 1, node_.origins}, &node_).output();
  }

  /// Swaps the last two axes. A vector stays as it is.
  Value* swapped(Value* value) {
    Permutation order = identity_permutation(std::ssize(*value->type.shape));
    if (order.size() < 2) return value;
    std::swap(order.back(), order[order.size() - 2]);
    return add(Transpose{order}, {value});
  }

  void finish(Value* result) {
    result->origin = node_.output()->origin;
    graph_.replace_uses(node_.output(), result);
    graph_.erase_if_unread(node_.output());
  }

 private:
  Graph& graph_;
  Node& node_;
};

void respell_gemm(const Layer& layer, const Gemm& gemm) {
  const Node& node = *layer.node;
  Respelling next(layer);
  if (node.input(1)->constant() != nullptr) {
    if (!gemm.trans_a) return;
    next.finish(next.add(Gemm{gemm.alpha, gemm.beta, false, gemm.trans_b},
                         {next.swapped(node.input(0)), node.input(1), node.input(kBiasSlot)}));
    return;
  }
  // A B is the transpose of B' A'.
  Value* data = gemm.trans_b ? node.input(1) : next.swapped(node.input(1));
  Value* result =
      next.swapped(next.add(Gemm{gemm.alpha, 1, false, !gemm.trans_a}, {data, node.input(0)}));
  if (node.input(kBiasSlot) != nullptr && gemm.beta != 0) {
    result = next.add(Add{}, {result, next.add(Mul{}, {node.input(kBiasSlot),
                                                       next.constant(Tensor::scalar(gemm.beta))})});
  }
  next.finish(result);
}

/// Makes a product one of data by a matrix of weights, if it can be.
void respell_product(const Layer& layer) {
  const Node& node = *layer.node;
  const bool is_left = node.input(1)->constant() == nullptr;
  Value* data = node.input(is_left ? 1 : 0);
  const Tensor& weights = *node.input(is_left ? 0 : 1)->constant();
  if (!is_activation_tensor(data) || !data->type.shape || weights.rank() == 0 ||
      weights.size() == 0)
    return;
  if (const auto* gemm = node.op().as<Gemm>()) {
    respell_gemm(layer, *gemm);
    return;
  }
  Respelling next(layer);
  const Extents& shape = weights.shape();
  if (weights.rank() == 1) {
    Value* column = next.constant(weights.reshaped({weights.size(), 1}));
    Value* sums = next.add(MatMul{}, {is_left ? next.swapped(data) : data, column});
    next.finish(next.add(Squeeze{}, {sums, next.constant(Tensor::vector(Extents{-1}))}));
    return;
  }
  const Extents matrix(shape.end() - 2, shape.end());
  const bool is_matrix = weights.rank() == 2 || (element_count(matrix) == weights.size() &&
                                                 weights.rank() <= std::ssize(*data->type.shape));
  if (!is_matrix || (weights.rank() == 2 && !is_left)) return;
  const Tensor plain = weights.reshaped(matrix);
  next.finish(is_left ? next.swapped(next.add(MatMul{}, {next.swapped(data),
                                                         next.constant(transposed(plain, {1, 0}))}))
                      : next.add(MatMul{}, {data, next.constant(plain)}));
}

void give_bias(const Layer& layer) {
  const Node& node = *layer.node;
  const auto* gemm = node.op().as<Gemm>();
  if (!is_any_of<Conv, Gemm>(node) || layer.obstacle() ||
      (node.input(kBiasSlot) != nullptr && (gemm == nullptr || gemm->beta != 0))) {
    return;
  }
  Operator op = node.op();
  if (gemm != nullptr) op = Gemm{gemm->alpha, 1, gemm->trans_a, gemm->trans_b};
  Respelling next(layer);
  next.finish(
      next.add(op, {node.input(0), node.input(1),
                    next.constant(Tensor::zeros(ElementType::F32, {layer.output_channels()}))}));
}

/// `repeats` counts the values that have asked for each name.
void name_activations(Graph& graph, std::map<std::string, std::size_t>& repeats) {
  const auto name = [&](Value* value, const std::string& fallback) {
    std::string& tensor = value->origin.tensor;
    if (tensor.empty()) tensor = fallback;
    while (const std::size_t earlier = repeats[tensor]++) tensor += formatted("#{}", earlier + 1);
  };
  for (const GraphInput& input : graph.inputs()) {
    if (is_activation_tensor(input.value)) name(input.value, "input");
  }
  for (Node& node : graph.nodes()) {
    for (Value* output : node.outputs()) {
      if (is_activation_tensor(output)) name(output, node.name() + "/output");
    }
  }
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) name_activations(body, repeats);
  }
}

}  // namespace

void prepare_layers(Graph& graph) {
  for (const Layer& layer : find_layers(graph)) {
    if (layer.kind == LayerKind::Product) respell_product(layer);
  }
  for (const Layer& layer : find_layers(graph)) give_bias(layer);
  std::map<std::string, std::size_t> repeats;
  name_activations(graph, repeats);
}

}  // namespace ingot
