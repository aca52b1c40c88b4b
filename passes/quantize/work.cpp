#include "passes/quantize/work.h"

#include "ir/ops/convolution/conv.h"
#include "ir/well_formed.h"

namespace ingot {
namespace {

using Symbols = std::map<std::string, Dim>;

Symbols sizes_with(const Graph& graph, std::int64_t size) {
  Symbols symbols;
  for (const GraphInput& input : graph.inputs()) {
    const Dims shape = input.value->type.shape.value_or(Dims());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (const auto name = shape[axis].symbol_name()) symbols[*name] = axis == 0 ? 1 : size;
    }
  }
  return symbols;
}

bool allows(const Graph& graph, const Symbols& symbols) try {
  for_each_node(graph, [&](const Node& node) {
    for (const Value* output : node.outputs()) {
      for (const Dim& dim : output->type.shape.value_or(Dims())) dim.substitute(symbols);
    }
  });
  return true;
} catch (const Error& /*sizes that do not fit*/) {
  return false;
}

/// Smaller than usual where the model has a bound, such as a table of positions.
Symbols nominal_sizes(const Graph& graph) {
  constexpr std::int64_t kUsualSize = 128;
  for (std::int64_t size = kUsualSize; size > 0; size /= 2) {
    if (Symbols symbols = sizes_with(graph, size); allows(graph, symbols)) return symbols;
  }
  return {};
}

/// A size that stays unknown counts as 1.
double nominal_elements(const Value* value, const Symbols& symbols) {
  double elements = 1;
  for (const Dim& dim : value->type.shape.value_or(Dims())) {
    const Dim size = dim.substitute(symbols);
    elements *=
        size.is_number() ? static_cast<double>(std::max<std::int64_t>(size.number(), 1)) : 1;
  }
  return elements;
}

double weight_count(const Layer& layer, const Symbols& symbols) {
  if (layer.kind == LayerKind::Product && layer.node->input(1)->constant() == nullptr) {
    return nominal_elements(layer.node->input(0), symbols);
  }
  double count = 0;
  for (const std::size_t slot : layer.weight_slots()) {
    count += nominal_elements(layer.node->input(slot), symbols);
  }
  return count;
}

double nominal_work(const Layer& layer, const Symbols& symbols) {
  const Node& node = *layer.node;
  if (layer.kind == LayerKind::Table) return 0;
  if (layer.kind != LayerKind::Recurrent) {
    const Dim work = multiply_adds_of(node).substitute(symbols);
    if (work.is_number() && work.number() > 0) return static_cast<double>(work.number());
  }
  if (layer.obstacle()) return weight_count(layer, symbols);
  // Each weight is used once for each vector of channels.
  const double vectors = nominal_elements(layer.data(), symbols) / double(layer.input_channels());
  return std::max(vectors, 1.0) * weight_count(layer, symbols);
}

/// From the number of elements that the layer's data had in calibration.
double counted_work(const Layer& layer, const Symbols& symbols, double elements) {
  const std::optional<Dims>& shape = layer.data()->type.shape;
  // A dynamic size after the batch may be far from its nominal one.
  if (shape && !shape->empty() &&
      std::all_of(shape->begin() + 1, shape->end(), std::mem_fn(&Dim::is_number))) {
    return nominal_work(layer, symbols) * elements / nominal_elements(layer.data(), symbols);
  }
  const auto* conv = layer.node->op().as<Conv>();
  const auto stride =
      static_cast<double>(conv != nullptr ? element_count(conv->window.strides) : 1);
  return elements / double(layer.input_channels()) / stride * weight_count(layer, symbols);
}

std::vector<double> multiply_adds(const Symbols& symbols, const std::vector<Layer>& layers,
                                  const Profile* profile) {
  std::vector<double> nominal;
  std::vector<std::optional<double>> counted;
  double counted_sum = 0;
  double nominal_sum = 0;
  for (const Layer& layer : layers) {
    nominal.push_back(nominal_work(layer, symbols));
    counted.emplace_back();
    if (profile == nullptr || layer.data() == nullptr || layer.obstacle()) continue;
    const auto seen = profile->find(layer.data()->origin.tensor);
    if (seen == profile->end()) {
      counted.back() = 0;
    } else if (seen->second.elements > 0) {
      counted.back() = counted_work(layer, symbols, static_cast<double>(seen->second.elements));
      counted_sum += *counted.back();
      nominal_sum += nominal.back();
    }
  }
  if (counted_sum == 0 || nominal_sum == 0) return nominal;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    nominal[i] = counted[i].value_or(nominal[i] * counted_sum / nominal_sum);
  }
  return nominal;
}

double sum_of(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum;
}

}  // namespace

std::vector<WorkShare> work_shares(const Graph& graph, const std::vector<Layer>& layers,
                                   const Profile* profile) {
  const Symbols symbols = nominal_sizes(graph);
  const std::vector<double> work = multiply_adds(symbols, layers, profile);
  std::vector<double> weights;
  for (const Layer& layer : layers) weights.push_back(weight_count(layer, symbols));
  const double all_work = std::max(sum_of(work), 1.0);
  const double all_weights = sum_of(weights);
  std::vector<WorkShare> shares;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    shares.push_back({work[i] / all_work, weights[i] / all_weights});
  }
  return shares;
}

double total_multiply_adds(const Graph& graph, const std::vector<Layer>& layers,
                           const Profile* profile) {
  return sum_of(multiply_adds(nominal_sizes(graph), layers, profile));
}

}  // namespace ingot
