#include "pipeline/reports/html/study.h"

#include "ir/precision.h"
#include "passes/quantize/layers.h"
#include "pipeline/check/limits.h"
#include "pipeline/optimize.h"
#include "pipeline/provenance.h"
#include "pipeline/quantize/samples.h"
#include "pipeline/verify/comparison.h"

namespace ingot {
namespace {

constexpr std::size_t kMostSamples = 32;
constexpr std::size_t kMostSteps = 256;
constexpr unsigned kGeneratedForStudy = 2;

/// Gives a fault in the model or the data as the reason why there is no result.
template <class Work>
auto attempt(std::string obstacle, const Work& work) -> Measured<decltype(work())> {
  if (!obstacle.empty()) return {std::nullopt, std::move(obstacle)};
  try {
    return {work()};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
    return {std::nullopt, error.what()};
  }
}

/// The original still takes the inputs that the model has frozen, unless it was specialized too.
std::vector<Sample> for_original(std::vector<Sample> samples, const Model& original,
                                 const Model& model) {
  for (const auto& [name, value] : recorded_frozen_inputs(model)) {
    if (!value || std::ranges::count(original.graph.inputs(), name, &GraphInput::name) == 0)
      continue;
    for (Sample& sample : samples) sample.feed.emplace(name, *value);
  }
  return samples;
}

std::vector<Sample> choose_samples(const StudySubject& subject, const JobContext& context) {
  const StateLinks& state = subject.data.state;
  std::vector<Sample> samples;
  if (subject.data.source.empty()) {
    // A generated input can ask for an endless loop or a huge tensor.
    Model limited = clone(subject.model);
    add_limits(limited.graph);
    Runner trial(std::move(limited), {context.threads}, state);
    for (unsigned seed = 0; seed < kGeneratedForStudy; ++seed) {
      samples.push_back(
          generate_sample(trial.graph(), {.sizes = subject.sizes, .seed = seed},
                          [&](const Sample& tried) { trial.run(tried, iteration_limit()); }));
    }
    return samples;
  }
  const Dataset data(
      subject.data, subject.model, subject.original ? DataUse::SingleRows : DataUse::StoredOutputs,
      [](const std::string& /*said by the job*/) {},
      subject.original ? &subject.original->graph : nullptr);
  const SampleList chosen =
      SampleList::all(data, state).some(state.empty() ? kMostSamples : kMostSteps);
  for (std::size_t i = 0; i < chosen.size(); ++i) samples.push_back(chosen.read(i));
  return samples;
}

std::string obstacle_to_comparing(const StudySubject& subject) {
  if (!subject.original) return "it needs the original model";
  const bool differ = !interface_differences(*subject.original, subject.model).empty();
  return differ ? "the models have other inputs or outputs" : "";
}

std::vector<ActivationHistogram> calibrated_histograms(const Graph& graph, const Profile* profile) {
  std::vector<ActivationHistogram> histograms;
  for (StoredTensor& tensor : find_stored_tensors(graph)) {
    ActivationHistogram& histogram = histograms.emplace_back(std::move(tensor));
    if (profile == nullptr) continue;
    const auto seen = profile->find(histogram.tensor.origin.tensor);
    if (seen != profile->end() && !seen->second.histogram.empty())
      histogram.statistics = seen->second;
  }
  return histograms;
}

void attach(const std::vector<ActivationHistogram>& histograms, DrawnGraph& drawing) {
  for (std::size_t place = 0; place < histograms.size(); ++place) {
    const Value& codes = *histograms[place].tensor.value;
    drawing.of(*codes.producer()).histograms.insert(place);
    for (const Use& use : codes.uses()) drawing.of(*use.node).histograms.insert(place);
  }
}

void attach(const LayerErrors& errors, DrawnGraph& drawing) {
  for (const LayerError& layer : errors.layers) {
    const std::optional<std::size_t> place = drawing.find(layer.name);
    // The worst comes first.
    if (!place || drawing.nodes[*place].own_sqnr_db) continue;
    drawing.nodes[*place].own_sqnr_db = layer.own_sqnr_db;
    drawing.nodes[*place].accumulated_sqnr_db = layer.accumulated_sqnr_db;
  }
}

BenchResult time_model(Runner& runner, const Sample& sample, DrawnGraph& drawing) {
  constexpr double kSeconds = 0.3;
  constexpr double kLeastRuns = 3;
  constexpr double kMostRuns = 100;
  const Feed feed = runner.feed_for(sample);
  Session& session = runner.session();
  session.run(feed);
  const auto start = std::chrono::steady_clock::now();
  session.run(feed);
  const std::chrono::duration<double> once = std::chrono::steady_clock::now() - start;
  BenchResult result{.inputs = describe_inputs(runner.graph(), feed)};
  const double runs = std::clamp(kSeconds / once.count(), kLeastRuns, kMostRuns);
  time_session(session, feed, static_cast<std::size_t>(runs), /*per_node=*/true, result);

  std::vector<const Node*> nodes;
  for_each_node(runner.graph(), [&](const Node& node) { nodes.push_back(&node); });
  for (const NodeTime& time : result.nodes) {
    DrawnNode& drawn = drawing.of(*nodes[time.position]);
    drawn.kernel = time.node.kernel;
    if (time.time_ms > 0) drawn.time_ms = time.time_ms;
  }
  return result;
}

Timing time_beside_original(Runner& model, const Model& original, const Sample& sample,
                            const StateLinks& state, const JobContext& context) {
  Model floats = clone(original);
  specialize_like(model.model(), floats);
  simplify(floats.graph, {});
  fuse(floats.graph, {});
  Runner runner(std::move(floats), {context.threads}, state);
  return time_beside(model, runner, sample, Patience::Thorough);
}

/// Another quantizer, unlike Ingot's, leaves no reasons.
std::vector<FloatLayer> float_layers_in(const Model& model, std::optional<Model>& original,
                                        const DrawnGraph& drawing) {
  std::vector<FloatLayer> layers;
  for (const auto& [name, reason] : recorded_float_layers(model)) layers.push_back({name, reason});
  if (!layers.empty() || !original) return layers;
  for (const Layer& layer : find_layers(original->graph)) {
    const std::optional<std::size_t> place = drawing.find(layer.node->name());
    if (!place || layer.obstacle() || layer.kind == LayerKind::Table) continue;
    const DrawnNode& drawn = drawing.nodes[*place];
    if (!drawn.weights && drawn.precision != "int8") {
      layers.push_back({layer.node->name(), "the file does not record why"});
    }
  }
  return layers;
}

}  // namespace

Study::Study(StudySubject subject, const JobContext& context)
    : model(subject.model.graph),
      is_generated(subject.data.source.empty()),
      harms(std::move(subject.harms)) {
  if (subject.original) link_twins(original.emplace(subject.original->graph), model);
  std::vector<ActivationHistogram> tensors =
      calibrated_histograms(subject.model.graph, subject.calibration);
  is_quantized =
      subject.float_layers || !tensors.empty() ||
      std::ranges::any_of(model.nodes, [](const auto& it) { return it.weights.has_value(); });
  if (is_quantized) {
    float_layers = subject.float_layers ? *subject.float_layers
                                        : float_layers_in(subject.model, subject.original, model);
  }
  for (const FloatLayer& layer : float_layers) {
    if (const auto place = model.find(layer.name)) model.nodes[*place].float_reason = layer.reason;
  }

  const auto [samples, no_samples] = attempt("", [&] { return choose_samples(subject, context); });
  const std::string no_comparison = samples ? obstacle_to_comparing(subject) : no_samples;
  errors = subject.errors ? Measured{subject.errors} : attempt(no_comparison, [&] {
    return measure_layers(*subject.original, subject.model, list_of(*samples), {subject.data.state},
                          context);
  });
  if (errors.result) attach(*errors.result, model);

  const StateLinks state = samples ? subject.data.state : StateLinks();
  runner.emplace(std::move(subject.model), SessionOptions{context.threads}, state);
  if (subject.original) {
    original_runner.emplace(std::move(*subject.original),
                            SessionOptions{context.threads, KernelChoice::LibraryOnly},
                            no_comparison.empty() ? state : StateLinks());
  }
  histograms.obstacle =
      attempt(no_samples, [&] {
        if (no_comparison.empty()) {
          watch_original(*original_runner,
                         for_original(*samples, original_runner->model(), runner->model()),
                         *original, tensors, context);
        }
        watch_model(*runner, *samples, model, tensors, context);
        for (const Sample& sample : *samples) histogram_rows += sample.rows;
        return true;
      }).obstacle;
  std::erase_if(tensors, [](const ActivationHistogram& it) { return !it.statistics; });
  attach(tensors, model);
  if (!tensors.empty()) histograms.result = std::move(tensors);

  times = attempt(no_samples, [&] { return time_model(*runner, samples->front(), model); });
  if (!no_comparison.empty()) return;
  sample_count = samples->size();
  const Model& source = original_runner->model();
  exhibitions =
      attempt("", [&] {
        return exhibit_outputs(*original_runner, for_original(*samples, source, runner->model()),
                               *runner, *samples, subject.kinds.given, state);
      }).result.value_or(std::vector<Exhibition>());
  if ((is_quantized || has_recorded_quantization(runner->model())) &&
      !has_quantized_layer(source.graph)) {
    speed = attempt("", [&] {
              return time_beside_original(*runner, source, samples->front(), state, context);
            }).result;
  }
}

}  // namespace ingot
