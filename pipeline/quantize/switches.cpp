#include "pipeline/quantize/switches.h"

#include <numeric>
#include <utility>

#include "ir/ops/quantization/quantize_linear.h"
#include "passes/quantize/apply.h"
#include "passes/quantize/region.h"
#include "passes/quantize/sixteen_bits.h"
#include "pipeline/optimize.h"

namespace ingot {
namespace {

/// The origin of the float copies of layers. No ONNX name holds a zero byte.
constexpr std::string_view kCopy{"\0copy", 5};

/// Inputs: a tensor, and its rounded form.
struct Switch {
  static constexpr std::string_view kName = "Switch";
  static constexpr Signature kSignature{
      .inputs = {2, 2},
      .traits = Trait::Elementwise | Trait::Opaque | Trait::AnyRank | Trait::Internal};

  Switchboard* board = nullptr;
  std::size_t layer = 0;

  static Types infer(const Operands& in) { return {in.like(0)}; }
  void evaluate(Inputs in, Outputs out) const {
    board->choose(layer, in[0].values<float>(), in[1].values<float>(),
                  out[0].mutable_values<float>());
  }
};

void add_float_copy(const Layer& layer, const Switch& op) {
  Graph& graph = *layer.graph;
  NodeSpec spec = layer.node->spec();
  spec.origins = {std::string(kCopy)};
  const Node& copy = graph.add_node(std::move(spec), layer.node);
  for (std::size_t i = 0; i < copy.output_count(); ++i) {
    Value* rounded = layer.node->output(i);
    Node& choice = graph.add_node({op, {copy.output(i), rounded}}, place_after(graph, rounded));
    choice.output()->origin = rounded->origin;
    graph.replace_uses(rounded, choice.output());
    graph.set_input(choice, 1, rounded);
  }
}

/// The layer for whose sake a value is stored as u8: one that reads it, or else the last before it.
std::size_t owner_of(const StoredValue& stored, const std::map<const Node*, std::size_t>& indices) {
  for (const Use& use : stored.readers) {
    if (indices.contains(use.node)) return indices.at(use.node);
  }
  for (const Node* node = stored.value->producer(); node != nullptr;) {
    if (indices.contains(node)) return indices.at(node);
    const auto data = std::ranges::find_if(node->inputs(), is_activation_tensor);
    node = data != node->inputs().end() ? (*data)->producer() : nullptr;
  }
  return indices.begin()->second;
}

/// Adds and poolings between int8 layers read rounded values too.
void switch_stored_values(Graph& graph, const std::vector<Layer>& layers,
                          const QuantizationPlan& plan, Switchboard& board) {
  std::vector<Layer> static_layers;
  std::map<const Node*, std::size_t> indices;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].graph != &graph || plan.layers[i].arithmetic != Arithmetic::Static) continue;
    static_layers.push_back(layers[i]);
    indices[layers[i].node] = i;
  }
  const std::vector<StoredValue> all = stored_values(graph, static_layers, plan);
  std::vector<std::size_t> owners;
  for (const StoredValue& stored : all) owners.push_back(owner_of(stored, indices));
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::vector<Use> readers = all[i].readers;
    std::erase_if(readers, [&](const Use& use) { return indices.contains(use.node); });
    if (readers.empty()) continue;
    Value* rounded = add_rounding(graph, all[i].value, plan.activations.at(all[i].range_of));
    Value* choice = graph
                        .add_node({Switch{&board, owners[i]}, {all[i].value, rounded}},
                                  place_after(graph, rounded))
                        .output();
    for (const Use& use : readers) graph.set_input(*use.node, use.slot, choice);
  }
}

}  // namespace

Model Switchboard::compile(const Model& planned, const QuantizationPlan& plan,
                           const PassOptions& passes) {
  Model model = clone(planned);
  const std::vector<Layer> layers = find_layers(model.graph);
  std::set<Graph*> graphs;
  for (const Layer& layer : layers) graphs.insert(layer.graph);
  for (Graph* graph : graphs) switch_stored_values(*graph, layers, plan, *this);

  QuantizationPlan doubled = plan;
  doubled.layers.clear();
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (plan.layers[i].is_quantized()) {
      add_float_copy(layers[i], {this, i});
      doubled.layers.emplace_back();
    }
    doubled.layers.push_back(plan.layers[i]);
  }
  // Only the switches may let a rounded value reach another node.
  for_each_node(model.graph, [&](const Node& node) {
    doubled.excluded.insert(node.origins.begin(), node.origins.end());
  });
  apply_plan(model.graph, doubled);
  SixteenBits narrow = sixteen_bits_of(plan);
  narrow.has_attention = false;
  fuse(model.graph, passes, narrow);
  return model;
}

void Switchboard::let_through(std::span<const std::size_t> layers) {
  for (Tally& tally : layers_) tally.is_on = false;
  for (const std::size_t layer : layers) layers_[layer].is_on = true;
}

double Switchboard::end_run() {
  double sum = 0;
  for (Tally& tally : layers_) {
    sum += tally.is_on ? tally.noise : 0;
    tally.total_noise += std::exchange(tally.noise, 0);
  }
  ++runs_;
  return sum;
}

double Switchboard::own_noise(std::size_t layer) const {
  return layers_[layer].total_noise / static_cast<double>(runs_);
}

void Switchboard::choose(std::size_t layer, std::span<const float> exact,
                         std::span<const float> rounded, std::span<float> result) {
  const auto squared_difference = [](float a, float b) { return double{a - b} * (a - b); };
  const auto square = [](float a) { return double{a} * a; };
  const double error = std::transform_reduce(exact.begin(), exact.end(), rounded.begin(), 0.0,
                                             std::plus(), squared_difference);
  const double power = std::transform_reduce(exact.begin(), exact.end(), 0.0, std::plus(), square);
  if (error > 0 && std::isfinite(error)) layers_[layer].noise += error / std::max(power, error);
  std::ranges::copy(layers_[layer].is_on ? rounded : exact, result.begin());
}

}  // namespace ingot
