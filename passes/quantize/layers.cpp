#include "passes/quantize/layers.h"

#include <cmath>
#include <utility>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/recurrent/recurrent.h"
#include "ir/well_formed.h"
#include "passes/quantize/statistics/profile.h"
#include "passes/rewrite/channel_affine.h"
#include "passes/rewrite/pattern.h"

namespace ingot {
namespace {

constexpr std::size_t kLayerBias = 2;

/// Smaller tables save little, and often hold numbers that have to stay exact, such as anchors.
bool is_embedding_table(const Value* value) {
  constexpr std::int64_t kLeastRows = 16;
  constexpr std::int64_t kLeastRowLength = 16;
  const Tensor* table = value->constant();
  return table != nullptr && table->type() == ElementType::F32 && table->rank() == 2 &&
         table->shape()[0] >= kLeastRows && table->shape()[1] >= kLeastRowLength;
}

std::optional<LayerKind> kind_of(const Node& node) {
  const Operator& op = node.op();
  if (op.is<Conv>()) return LayerKind::Convolution;
  if (op.is<ConvTranspose>()) return LayerKind::TransposedConvolution;
  if (is_any_of<RNN, GRU, LSTM>(node)) return LayerKind::Recurrent;
  // A product of two activations has no weights.
  if (is_any_of<Gemm, MatMul>(node) && (node.input(0)->constant() || node.input(1)->constant())) {
    return LayerKind::Product;
  }
  const auto* gather = op.as<Gather>();
  if (gather != nullptr && (gather->axis == 0 || gather->axis == -2) &&
      is_embedding_table(node.input(0))) {
    return LayerKind::Table;
  }
  return std::nullopt;
}

WeightChannels channels_of(const Layer& layer) {
  const auto* gemm = layer.node->op().as<Gemm>();
  return {layer.kind == LayerKind::Convolution || layer.kind == LayerKind::Recurrent ||
              (gemm != nullptr && gemm->trans_b),
          layer.groups()};
}

/// What the bias input is multiplied by.
double bias_gain(const Node& node) {
  const auto* gemm = node.op().as<Gemm>();
  return gemm != nullptr ? gemm->beta : 1;
}

std::optional<std::string> obstacle_in_weights(const Value* value) {
  const Tensor* weights = value->constant();
  if (weights == nullptr) {
    const bool is_quantized =
        value->producer() != nullptr && value->producer()->op().is<DequantizeLinear>();
    return is_quantized ? "it is left as its author quantized it" : "its weights are not constant";
  }
  if (weights->type() != ElementType::F32) return formatted("it computes in {}", weights->type());
  if (weights->size() == 0) return "its weights are empty";
  const auto is_ordinary = [](float weight) { return std::abs(weight) < kMaskMagnitude; };
  if (!std::ranges::all_of(weights->values<float>(), is_ordinary)) {
    return "its weights hold masks, infinities or NaN";
  }
  const auto is_tiny = [](float weight) { return std::abs(weight) < kSmallestMagnitude; };
  if (std::ranges::all_of(weights->values<float>(), is_tiny) &&
      std::ranges::count(weights->values<float>(), 0.0F) < weights->size()) {
    return "its weights are too small for a scale";
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> Layer::obstacle() const {
  if (kind == LayerKind::Product && node->input(1)->constant() == nullptr) {
    return "its weights are its first operand, and no matrix";
  }
  for (const std::size_t slot : weight_slots()) {
    if (auto obstacle = obstacle_in_weights(node->input(slot))) return obstacle;
  }
  if (kind == LayerKind::Table) {
    const auto is_layer = [](const Use& use) { return kind_of(*use.node).has_value(); };
    if (std::ranges::all_of(weights()->uses(), is_layer)) return std::nullopt;
    return "other nodes need its table in float";
  }
  if (!is_activation_tensor(data())) return "its data is constant";
  const auto* gemm = node->op().as<Gemm>();
  if (gemm != nullptr && gemm->trans_a) return "its data is transposed";
  if (kind == LayerKind::Product && weight_shape().size() != 2) {
    return "its weights are not a matrix";
  }
  constexpr std::int64_t kLongestSum = INT32_MAX / (UINT8_MAX * INT8_MAX);
  if (weights()->constant()->size() / weight_shape()[weight_order().front()] > kLongestSum) {
    return "its sums could overflow 32 bits";
  }
  return std::nullopt;
}

std::int64_t Layer::channel_axis() const {
  return kind == LayerKind::Convolution || kind == LayerKind::TransposedConvolution ? 1 : -1;
}

std::vector<std::size_t> Layer::weight_slots() const {
  if (kind == LayerKind::Recurrent) return {RecurrentOptions::kW, RecurrentOptions::kR};
  return {kind == LayerKind::Table ? 0U : 1U};
}

Permutation Layer::weight_order() const {
  if (kind == LayerKind::Table) return {0, 1};
  if (kind == LayerKind::Recurrent) return {1, 0, 2};
  Permutation order = to_channels_last(std::ssize(weight_shape()));
  if (!channels_of(*this).lists_outputs) std::swap(order.front(), order.back());
  return order;
}

std::int64_t Layer::groups() const {
  if (const auto* conv = node->op().as<Conv>()) return conv->group;
  const auto* spread = node->op().as<ConvTranspose>();
  return spread != nullptr ? spread->group : 1;
}

bool Layer::is_depthwise() const {
  const auto* conv = node->op().as<Conv>();
  return conv != nullptr && conv->is_depthwise(weight_shape());
}

std::int64_t Layer::input_channels() const {
  return weight_shape()[weight_order().back()] * (kind == LayerKind::Convolution ? groups() : 1);
}

std::int64_t Layer::output_channels() const {
  return weight_shape()[weight_order().front()] * (kind == LayerKind::Convolution ? 1 : groups());
}

bool Layer::is_scalable() const {
  // A copy of this many costs nothing that anyone would notice.
  constexpr std::int64_t kFewWeights = 16384;
  return kind != LayerKind::Table &&
         (weights()->sole_reader() != nullptr || weights()->constant()->size() <= kFewWeights);
}

void Layer::scale_inputs(std::span<const double> factors) const {
  Tensor old = *weights()->constant();
  if (kind == LayerKind::Recurrent)
    old = old.reshaped({old.size() / input_channels(), input_channels()});
  replace_constant(*graph, *node, 1,
                   channels_of(*this).scaled(old, factors, true).reshaped(weight_shape()));
}

void Layer::scale_outputs(std::span<const double> factors) const {
  replace_constant(*graph, *node, 1,
                   channels_of(*this).scaled(*weights()->constant(), factors, false));
  if (!has_constant_bias()) return;
  std::vector<double> values = *bias();
  std::ranges::transform(values, factors, values.begin(), std::multiplies());
  set_bias(values);
}

std::optional<std::vector<double>> Layer::bias() const {
  if (kind == LayerKind::Recurrent || kind == LayerKind::Table) return std::nullopt;
  if (node->input(kLayerBias) == nullptr) return std::vector<double>(output_channels());
  auto values = per_channel_values(node->input(kLayerBias), {1, output_channels()}, 1);
  if (!values) return std::nullopt;
  for (double& value : *values) value *= bias_gain(*node);
  return values;
}

bool Layer::has_constant_bias() const { return node->input(kLayerBias) != nullptr && bias(); }

void Layer::set_bias(const std::vector<double>& values) const {
  std::vector<double> stored = values;
  for (double& value : stored) value /= bias_gain(*node);
  replace_constant(*graph, *node, kLayerBias, to_f32_vector(stored));
}

std::optional<Layer> as_layer(Graph& graph, Node& node) {
  const std::optional<LayerKind> kind = kind_of(node);
  if (!kind || (graph.role() == Graph::Role::Body && !is_well_formed(node))) return std::nullopt;
  return Layer{&graph, &node, *kind};
}

std::vector<Layer> find_layers(Graph& graph) {
  std::vector<Layer> layers;
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies)
      std::ranges::copy(find_layers(body), std::back_inserter(layers));
    if (const std::optional<Layer> layer = as_layer(graph, node)) layers.push_back(*layer);
  }
  return layers;
}

void add_bias(Graph& graph, Value* value, std::vector<double> bias, std::int64_t rank) {
  if (std::ranges::count(bias, 0.0) == std::ssize(bias)) return;
  Extents shape(rank, 1);
  shape[0] = std::ssize(bias);
  Node* reader = value->sole_reader();
  if (reader != nullptr && reader->op().is<Add>() && rank == 1) {
    const std::size_t slot = reader->input(0) == value ? 1 : 0;
    if (const auto own = per_channel_values(reader->input(slot), {shape[0]}, 0)) {
      std::ranges::transform(bias, *own, bias.begin(), std::plus());
      replace_constant(graph, *reader, slot, to_f32_vector(bias));
      return;
    }
  }
  Value* sum =
      graph
          .add_node({Add{}, {value, graph.add_constant(to_f32_vector(bias).reshaped(shape))}},
                    place_after(graph, value))
          .output();
  graph.replace_uses(value, sum);
  graph.set_input(*sum->producer(), 0, value);
  sum->origin = std::exchange(value->origin, {});
}

void replace_bias(const Layer& layer, const std::vector<double>& bias) {
  if (layer.has_constant_bias()) return layer.set_bias(bias);
  add_bias(*layer.graph, layer.node->output(), bias,
           layer.channel_axis() == 1 ? std::ssize(layer.weight_shape()) - 1 : 1);
}

bool is_activation_tensor(const Value* value) {
  return value != nullptr && value->constant() == nullptr && value->type.is_tensor() &&
         value->type.element == ElementType::F32;
}

const Node* place_after(const Graph& graph, const Value* value) {
  if (value->producer() == nullptr) return &graph.nodes().front();
  const auto next = std::next(Graph::position_of(*value->producer()));
  return next != graph.nodes().end() ? &*next : nullptr;
}

void replace_constant(Graph& graph, Node& node, std::size_t slot, const Tensor& tensor) {
  Value* old = node.input(slot);
  graph.set_input(node, slot, graph.add_constant(tensor, old->origin.tensor));
  graph.erase_if_unread(old);
}

}  // namespace ingot
