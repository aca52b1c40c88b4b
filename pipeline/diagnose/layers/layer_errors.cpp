#include "pipeline/diagnose/layers/layer_errors.h"

#include <utility>

#include "compare/fidelity.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/precision.h"
#include "ir/well_formed.h"
#include "pipeline/diagnose/layers/paired_run.h"

namespace ingot {
namespace {

constexpr std::size_t kDefaultSamples = 16;
/// The steps of a stream are short, and its errors build up slowly.
constexpr std::size_t kDefaultStreamSamples = 256;

using Meters = std::vector<const TwinMeter*>;

ValueSet side_of(const PairedRun& run, const Value* Twin::* side) {
  ValueSet values;
  for (std::size_t i = 0; i < run.twin_count(); ++i) {
    if (!run.meters()[i].own().is_empty()) values.insert(run.meters()[i].twin().*side);
  }
  return values;
}

/// The candidate's values that only bear the name of an original's tensor. Such a value has another
/// shape, or it looks wrong although its readers do well on it, and badly on the original's.
ValueSet find_false_twins(const PairedRun& run, const DataFlow& flow) {
  const ValueSet boundary = side_of(run, &Twin::candidate);
  std::unordered_map<const Value*, double> accumulated;
  ValueSet impostors;
  for (const TwinMeter& meter : std::span(run.meters()).first(run.twin_count())) {
    accumulated[meter.twin().candidate] = meter.accumulated().sqnr_db();
    if (meter.own().has_other_shape()) impostors.insert(meter.twin().candidate);
  }
  for (const TwinMeter& meter : run.meters()) {
    const double bound =
        std::min(meter.accumulated().sqnr_db(), kRoundingDecibels) - kClearDecibels;
    if (meter.own().sqnr_db() >= bound) continue;
    for (std::vector<const Value*> readers{meter.twin().candidate}; !readers.empty();) {
      const Stretch stretch = flow.stretch(std::exchange(readers, {}), boundary);
      for (const Value* input : stretch.inputs) {
        if (accumulated.at(input) < bound && impostors.insert(input).second)
          readers.push_back(input);
      }
    }
  }
  return impostors;
}

/// How much a node has to do with a layer's error.
int weight_of(const Node* node) {
  const Operator& op = node->op();
  if (multiplies(*node) || quantized_weights(*node)) return 3;
  if (op.has(Trait::Reshapes) || op.has(Trait::SelectsElements) || op.has(Trait::Cheap) ||
      op.is<QuantizeLinear>())
    return 0;
  return op.has(Trait::Elementwise) ? 1 : 2;
}

const Node& heaviest(const std::vector<const Node*>& nodes) {
  return **std::ranges::max_element(nodes, {}, weight_of);
}

/// Turns the meters of a finished run into layers: one for each node of the original that has
/// twins.
class LayerTable {
 public:
  LayerTable(const PairedRun& run, const DataFlow& original, const DataFlow& candidate,
             const Graph& candidate_graph)
      : run_(run),
        original_(original),
        candidate_(candidate),
        original_boundary_(side_of(run, &Twin::original)),
        candidate_boundary_(side_of(run, &Twin::candidate)),
        precisions_(node_precisions(candidate_graph)) {}

  std::vector<LayerError> layers() const {
    std::map<std::size_t, Meters> by_position;
    for (const TwinMeter& meter : run_.meters()) {
      if (meter.own().is_empty()) continue;
      by_position[original_.position(*meter.twin().original->producer())].push_back(&meter);
    }
    std::vector<LayerError> layers;
    for (const auto& [position, meters] : by_position) {
      LayerError layer{.position = layers.size()};
      add_figures(meters, layer);
      add_names(meters, layer);
      add_precision(meters, layer);
      layers.push_back(std::move(layer));
    }
    std::ranges::stable_sort(layers, {}, &LayerError::own_sqnr_db);
    return layers;
  }

 private:
  static std::vector<const Value*> results(const Meters& meters, const Value* Twin::* side) {
    std::vector<const Value*> values;
    for (const TwinMeter* meter : meters) values.push_back(meter->twin().*side);
    return values;
  }

  static void add_figures(const Meters& meters, LayerError& layer) {
    const TwinMeter* worst =
        std::ranges::min(meters, {}, [](const TwinMeter* meter) { return meter->own().sqnr_db(); });
    layer.tensor = worst->twin().original->origin.tensor;
    layer.own_sqnr_db = worst->own().sqnr_db();
    layer.accumulated_sqnr_db = kExactSqnr;
    for (const TwinMeter* meter : meters) {
      layer.accumulated_sqnr_db =
          std::min(layer.accumulated_sqnr_db, meter->accumulated().sqnr_db());
    }
  }

  void add_names(const Meters& meters, LayerError& layer) const {
    std::vector<const Node*> nodes =
        original_.stretch(results(meters, &Twin::original), original_boundary_).nodes;
    std::erase_if(nodes, [&](const Node* node) { return !run_.has_run(node); });
    std::unordered_set<std::string> listed;
    for (const Node* node : nodes) {
      if (listed.insert(node->name()).second) layer.nodes.push_back(node->name());
    }
    const Node& main = heaviest(nodes);
    layer.name = main.name();
    layer.op = main.op().name();
  }

  void add_precision(const Meters& meters, LayerError& layer) const {
    const Stretch stretch =
        candidate_.stretch(results(meters, &Twin::candidate), candidate_boundary_);
    if (stretch.nodes.empty()) {
      layer.precision = to_string(meters.front()->twin().candidate->type.element);
      return;
    }
    const Node& main = heaviest(stretch.nodes);
    layer.precision = precisions_.at(&main);
    layer.weights = quantized_weights(main);
    // In standard ONNX, an int8 layer is a float one on dequantized data.
    const Node* source = layer.weights ? main.input(0)->producer() : nullptr;
    if (source != nullptr && source->op().is<DequantizeLinear>() &&
        kBytes.contains(source->input(0)->type.element)) {
      layer.precision = "int8";
    }
  }

  const PairedRun& run_;
  const DataFlow& original_;
  const DataFlow& candidate_;
  ValueSet original_boundary_;
  ValueSet candidate_boundary_;
  std::map<const Node*, std::string> precisions_;
};

/// The index of sample `place` of the `count` that are measured.
std::size_t spread_index(std::size_t place, std::size_t count, std::size_t size,
                         std::optional<std::size_t> wanted) {
  const std::size_t index = place * size / count;
  return wanted >= index && wanted < (place + 1) * size / count ? *wanted : index;
}

}  // namespace

SampleSeries list_of(const Dataset& data) {
  return {data.size(), [&data](std::size_t index) { return data.read(index); }};
}

SampleSeries list_of(std::span<const Sample> samples) {
  return {samples.size(), [samples](std::size_t index) { return samples[index]; }};
}

LayerErrors measure_layers(const Model& original, const Model& candidate,
                           const SampleSeries& samples, const LayerOptions& options,
                           const JobContext& context) {
  const bool is_stream = !options.state.empty();
  const std::size_t count =
      std::min(samples.size,
               options.max_samples.value_or(is_stream ? kDefaultStreamSamples : kDefaultSamples));
  require(count > 0, "measuring layers needs at least one sample");
  const DataFlow original_flow(original.graph);
  const DataFlow candidate_flow(candidate.graph);
  std::vector<Twin> twins = find_twins(original_flow, candidate_flow);
  const SessionOptions session{.threads = context.threads, .kernel_table = context.kernel_table};

  // Each round drops twins, and most models need only one.
  while (true) {
    PairedRun run(original, candidate, twins, options.state, options.original_kernels, session);
    ValueSet impostors;
    for (std::size_t done = 0; done < count && impostors.empty(); ++done) {
      run.add(samples.read(
          is_stream ? done : spread_index(done, count, samples.size, options.wanted_sample)));
      if (done == 0 || done + 1 == count) impostors = find_false_twins(run, candidate_flow);
      context.progress("measuring layers", done + 1, count);
    }
    if (impostors.empty()) {
      return {LayerTable(run, original_flow, candidate_flow, candidate.graph).layers(), count,
              samples.size};
    }
    std::erase_if(twins, [&](const Twin& twin) { return impostors.contains(twin.candidate); });
  }
}

}  // namespace ingot
