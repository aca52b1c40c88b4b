#include "passes/quantize/quantize.h"

#include <cmath>

#include "ir/ops/fused/epilogue.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/validate.h"
#include "passes/quantize/bias_correction.h"
#include "passes/quantize/region.h"

namespace ingot {
namespace {

/// Zero is always one of the steps, so that padding is exact.
Quantization quantization_for(const TensorStatistics& range) {
  constexpr double kSmallestScale = 1e-18;
  const double low = std::min(range.low, 0.0F);
  const double high = std::max(range.high, 0.0F);
  const double scale = high > low ? std::max((high - low) / UINT8_MAX, kSmallestScale) : 1;
  return {static_cast<float>(scale), std::lround(-low / scale)};
}

void store_as_u8(Graph& graph, const StoredValue& stored, const Quantization& quantization) {
  Value* value = stored.value;
  const Node* producer = value->producer();
  const Node* before =
      producer != nullptr ? &*std::next(Graph::position_of(*producer)) : &graph.nodes().front();
  Value* scale = graph.add_constant(Tensor::scalar(quantization.scale));
  Value* zero_point =
      graph.add_constant(Tensor::scalar(static_cast<std::uint8_t>(quantization.zero_point)));
  Value* codes = graph.add_node({QuantizeLinear{}, {value, scale, zero_point}}, before).output();
  Value* real = graph.add_node({DequantizeLinear{}, {codes, scale, zero_point}}, before).output();
  codes->origin = real->origin = value->origin;
  for (const Use& use : stored.readers) graph.set_input(*use.node, use.slot, real);
}

void quantize_layer_weights(Graph& graph, const std::vector<Int8Layer>& layers,
                            const Profile& profile) {
  std::map<std::pair<std::size_t, WeightUse>, std::pair<QuantizedWeights, Value*>> shared;
  for (const auto& [node, use] : layers) {
    Value* weights = node->input(1);
    auto& [quantized, real] = shared[{weights->id(), use}];
    if (real == nullptr) {
      quantized = quantize_weights(*weights->constant(), use);
      const std::vector<Value*> inputs{graph.add_constant(quantized.values, weights->origin.tensor),
                                       graph.add_constant(quantized.scales)};
      real = graph.add_node({DequantizeLinear{.axis = use.channel_axis}, inputs}, node).output();
    }
    correct_bias(graph, *node, quantized, use,
                 profile.at(node->input(0)->origin.tensor).channel_means);
    graph.set_input(*node, 1, real);
    graph.erase_if_unread(weights);
  }
}

void quantize_graph(Graph& graph, const Profile& profile, QuantizeReport& report) {
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) quantize_graph(body, profile, report);
  }
  const Region region =
      find_region(graph, [&](const std::string& name) { return profile.contains(name); });
  for (const StoredValue& stored : region.values) {
    store_as_u8(graph, stored, quantization_for(profile.at(stored.range_of)));
  }
  quantize_layer_weights(graph, region.layers, profile);
  report.int8_layers += region.layers.size();
  report.float_layers.insert(report.float_layers.end(), region.float_layers.begin(),
                             region.float_layers.end());
}

}  // namespace

std::set<std::string> tensors_to_calibrate(const Graph& graph) {
  std::set<std::string> names;
  const auto is_named = [](const std::string& name) { return !name.empty(); };
  for (const StoredValue& stored : find_region(graph, is_named).values) {
    names.insert(stored.value->origin.tensor);
  }
  for (const Node& node : graph.nodes()) {
    for (const Graph& body : node.bodies) names.merge(tensors_to_calibrate(body));
  }
  return names;
}

QuantizeReport quantize(Graph& graph, const Profile& profile) {
  QuantizeReport report;
  quantize_graph(graph, profile, report);
  validate(graph);
  return report;
}

}  // namespace ingot
