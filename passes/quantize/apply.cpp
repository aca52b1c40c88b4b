#include "passes/quantize/apply.h"

#include <cmath>
#include <utility>

#include "ir/ops/elementwise/binary.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/validate.h"
#include "passes/quantize/equalize/equalize.h"
#include "passes/quantize/region.h"
#include "passes/quantize/row_scaling.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {
namespace {

/// Raises each scale until the bias, in steps of the sums, fits 32 bits beside them. What the
/// weights lose by that is below the rounding of such a bias in f32.
QuantizedWeights with_room_for_bias(QuantizedWeights weights, const std::vector<double>& bias,
                                    float input_step) {
  constexpr double kMostSteps = 1U << 30U;
  const std::span<const float> old = weights.scales.values<float>();
  std::vector<float> scales(old.begin(), old.end());
  for (std::size_t channel = 0; channel < bias.size(); ++channel) {
    float& scale = scales[channel % scales.size()];
    scale =
        std::max(scale, static_cast<float>(std::abs(bias[channel]) / (input_step * kMostSteps)));
  }
  if (std::ranges::equal(scales, old)) return weights;
  weights.codes = weights.codes.clone();
  const std::int64_t inner = AxisSplit(weights.codes.shape(), weights.axis).inner;
  const std::span<std::int8_t> codes = weights.codes.mutable_values<std::int8_t>();
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const std::size_t channel = i / inner % scales.size();
    // Towards zero, so that runs keep their bound.
    codes[i] =
        static_cast<std::int8_t>(static_cast<float>(codes[i]) * (old[channel] / scales[channel]));
  }
  weights.scales = Tensor::of(weights.scales.shape(), scales);
  return weights;
}

/// Quantizes the layers of one graph, without those of its subgraphs.
class PlanWriter {
 public:
  PlanWriter(Graph& graph, const QuantizationPlan& plan) : graph_(graph), plan_(plan) {}

  void store_activations(const std::vector<Layer>& static_layers) {
    for (const StoredValue& stored : stored_values(graph_, static_layers, plan_)) {
      Value* real = add_rounding(graph_, stored.value, plan_.activations.at(stored.range_of));
      for (const Use& use : stored.readers) graph_.set_input(*use.node, use.slot, real);
    }
  }

  /// The layer's node may be gone afterwards.
  void quantize(const Layer& layer, const LayerPlan& plan) {
    std::optional<std::vector<double>> bias = layer.bias();
    if (!plan.bias_shift.empty()) {
      std::ranges::transform(*bias, plan.bias_shift, bias->begin(), std::plus());
      if (layer.has_constant_bias()) layer.set_bias(*bias);
    }
    const bool lacks_bias = !plan.bias_shift.empty() && !layer.has_constant_bias();
    const std::int64_t bias_rank =
        layer.channel_axis() == 1 ? std::ssize(layer.weight_shape()) - 1 : 1;
    std::vector<QuantizedWeights> weights = plan.weights;
    if (plan_.fits_integer_biases && plan.arithmetic == Arithmetic::Static && bias) {
      const float step = layer.data()->producer()->input(1)->constant()->values<float>()[0];
      weights.front() = with_room_for_bias(weights.front(), *bias, step);
    }
    store_weights(layer, weights);
    if (plan.arithmetic == Arithmetic::StoredWeights && plan.rounds_data)
      graph_.set_input(*layer.node, 0, add(BlockRounding{}, {layer.data()}, layer.node));
    if (plan.arithmetic == Arithmetic::Dynamic && layer.kind == LayerKind::Recurrent) {
      const ScaledRows rows = scaled_rows(layer, plan);
      graph_.set_input(*layer.node, 0, add(Mul{}, {rows.steps, rows.scale}, layer.node));
    } else if (plan.arithmetic == Arithmetic::Dynamic) {
      add_bias(graph_, scale_result(layer, scaled_rows(layer, plan)), *bias, bias_rank);
    } else if (lacks_bias) {
      add_bias(graph_, layer.node->output(), *bias, bias_rank);
    }
  }

 private:
  Value* add(Operator op, std::vector<Value*> inputs, const Node* before) {
    return graph_.add_node({std::move(op), std::move(inputs)}, before).output();
  }

  void store_weights(const Layer& layer, const std::vector<QuantizedWeights>& all) {
    const std::vector<std::size_t> slots = layer.weight_slots();
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const QuantizedWeights& weights = all.at(i);
      Value* old = layer.node->input(slots[i]);
      Value*& real = dequantized_[weights.codes.data()];
      if (real == nullptr) {
        real = add(DequantizeLinear{weights.axis, weights.block_size},
                   {graph_.add_constant(weights.codes, old->origin.tensor),
                    graph_.add_constant(weights.scales)},
                   layer.node);
      }
      graph_.set_input(*layer.node, slots[i], real);
      graph_.erase_if_unread(old);
    }
  }

  ScaledRows scaled_rows(const Layer& layer, const LayerPlan& plan) {
    const auto [entry, is_new] =
        scaled_rows_.try_emplace({layer.data()->id(), layer.channel_axis(), plan.zero_point});
    if (is_new) {
      entry->second =
          quantize_rows(graph_, layer.data(), layer.channel_axis(), plan.zero_point, layer.node);
    }
    return entry->second;
  }

  /// Puts the layer, without its bias, on the steps, and multiplies its result by their scale.
  Value* scale_result(const Layer& layer, const ScaledRows& rows) {
    const Node& node = *layer.node;
    Value* sums =
        graph_.add_node({node.op(), {rows.steps, node.input(1)}, 1, node.origins}, &node).output();
    Value* result = add(Mul{}, {sums, rows.scale}, &node);
    result->origin = node.output()->origin;
    graph_.replace_uses(node.output(), result);
    graph_.erase_if_unread(node.output());
    return result;
  }

  Graph& graph_;
  const QuantizationPlan& plan_;
  std::map<const std::byte*, Value*> dequantized_;
  std::map<std::tuple<std::size_t, std::int64_t, std::uint8_t>, ScaledRows> scaled_rows_;
};

}  // namespace

std::vector<StoredValue> stored_values(const Graph& graph, const std::vector<Layer>& static_layers,
                                       const QuantizationPlan& plan) {
  return find_stored_values(graph, static_layers, plan.excluded, [&](const std::string& name) {
    const auto found = plan.activations.find(name);
    return found != plan.activations.end() ? std::optional(found->second.scale) : std::nullopt;
  });
}

Value* add_rounding(Graph& graph, Value* value, const Quantization& quantization) {
  const Node* before = place_after(graph, value);
  Value* scale = graph.add_constant(Tensor::scalar(quantization.scale));
  Value* zero_point =
      graph.add_constant(Tensor::scalar(static_cast<std::uint8_t>(quantization.zero_point)));
  Value* codes = graph.add_node({QuantizeLinear{}, {value, scale, zero_point}}, before).output();
  Value* real = graph.add_node({DequantizeLinear{}, {codes, scale, zero_point}}, before).output();
  codes->origin = real->origin = value->origin;
  return real;
}

void apply_plan(Graph& graph, const QuantizationPlan& plan) {
  const std::vector<Layer> layers = find_layers(graph);
  std::vector<Layer> float_layers;
  std::map<Graph*, std::vector<std::size_t>> quantized;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (plan.layers.at(i).is_quantized() && !plan.layers[i].has_sixteen_bits) {
      quantized[layers[i].graph].push_back(i);
    } else {
      float_layers.push_back(layers[i]);
    }
  }
  undo_smoothing(float_layers);
  for (const auto& [owner, indices] : quantized) {
    std::vector<Layer> static_layers;
    for (const std::size_t i : indices) {
      if (plan.layers[i].arithmetic == Arithmetic::Static) static_layers.push_back(layers[i]);
    }
    PlanWriter writer(*owner, plan);
    writer.store_activations(static_layers);
    for (const std::size_t i : indices) writer.quantize(layers[i], plan.layers[i]);
  }
  validate(graph);
}

}  // namespace ingot
