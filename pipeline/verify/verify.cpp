#include "pipeline/verify/verify.h"

#include "importer/samples/labels.h"
#include "pipeline/verify/comparison.h"

namespace ingot {
namespace {

constexpr unsigned kGeneratedSamples = 4;

/// Gives the candidate's inputs every size that the original fixes, so that samples suit both.
void adopt_input_sizes(const Graph& original, Graph& candidate) {
  for (const GraphInput& input : candidate.inputs()) {
    const auto twin = std::ranges::find(original.inputs(), input.name, &GraphInput::name);
    std::optional<Dims>& dims = input.value->type.shape;
    if (twin == original.inputs().end() || !twin->value->type.shape || !dims) continue;
    for (std::size_t axis = 0; axis < dims->size(); ++axis) {
      const Dim& size = (*twin->value->type.shape)[axis];
      if (size.is_number()) (*dims)[axis] = size;
    }
  }
}

/// Returns nothing if the candidate refuses the sample, which the original took.
std::optional<std::vector<Datum>> add_sample(Comparison& comparison, const Sample& sample,
                                             std::span<const Datum> reference,
                                             VerifyResult& result) {
  try {
    std::vector<Datum> outputs = comparison.run_candidate(sample);
    comparison.add(reference, outputs);
    result.samples += sample.rows;
    return outputs;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    result.failures.push_back(
        formatted("the model refuses what the original runs: {}", error.what()));
    return std::nullopt;
  }
}

void compare_on_generated(Comparison& comparison, const VerifyRequest& request,
                          const JobContext& context, VerifyResult& result) {
  require(request.labels.empty(), "--labels needs --data");
  result.generated = true;
  if (result.standard == Standard::Int8) {
    context.notes("generated inputs tell little about int8; give real samples with --data");
  }
  for (unsigned seed = 0; seed < kGeneratedSamples; ++seed) {
    // A stream keeps its batch.
    const std::int64_t batch = seed >= kGeneratedSamples / 2 && request.data.state.empty() ? 2 : 1;
    std::vector<Datum> reference;
    const Sample sample =
        generate_sample(comparison.candidate().graph, {request.sizes, batch, seed},
                        [&](const Sample& tried) { reference = comparison.run_original(tried); });
    if (!add_sample(comparison, sample, reference, result)) return;
    context.progress("verifying", seed + 1, kGeneratedSamples);
  }
}

void compare_on_data(Comparison& comparison, const VerifyRequest& request,
                     const JobContext& context, VerifyResult& result) {
  const Dataset data(request.data, comparison.candidate(), DataUse::Statistics, context.notes);
  std::optional<AccuracyMeter> accuracy;
  if (!request.labels.empty()) {
    std::vector<std::string> names;
    for (const OutputVerdict& output : comparison.verdicts()) names.push_back(output.name);
    accuracy.emplace(read_labels(request.labels, data.source().row_files()), names);
  }
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Sample sample = data.read(index);
    const std::vector<Datum> reference = comparison.run_original(sample);
    const auto outputs = add_sample(comparison, sample, reference, result);
    if (!outputs) return;
    if (accuracy) accuracy->add(sample, reference, *outputs);
    context.progress("verifying", index + 1, data.size());
  }
  require(result.samples > 0, "{} holds no samples", quote(request.data.path.string()));
  if (accuracy) result.accuracy = accuracy->result();
}

VerifyResult verify_against_original(const VerifyRequest& request, const JobContext& context) {
  Model original = open_onnx_model(request.original, context);
  Model candidate = open_model(request.model, context);
  VerifyResult result{.standard = choose_standard(candidate, &original),
                      .failures = interface_differences(original, candidate)};
  if (!result.failures.empty()) return result;
  adopt_input_sizes(original.graph, candidate.graph);
  Comparison comparison(std::move(original), std::move(candidate), result.standard,
                        request.thresholds, request.data.state, context.threads);
  if (request.data.path.empty()) {
    compare_on_generated(comparison, request, context, result);
  } else {
    compare_on_data(comparison, request, context, result);
  }
  if (result.failures.empty()) result.outputs = comparison.verdicts();
  return result;
}

VerifyResult verify_against_stored(const VerifyRequest& request, const JobContext& context) {
  require(!request.data.path.empty(), "verify needs the original model, or --expect DIR");
  require(request.labels.empty(), "--labels needs the original model and --data");
  Runner runner(open_model(request.model, context), {context.threads}, request.data.state);
  const Dataset data(request.data, runner.model(), DataUse::StoredOutputs, context.notes);
  VerifyResult result{choose_standard(runner.model(), nullptr)};
  std::map<std::size_t, OutputJudge> judges;
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Sample sample = data.read(index);
    const std::vector<std::optional<Datum>> expected = data.source().expected_outputs(index);
    const std::vector<Datum> outputs = runner.run(sample);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!expected[i]) continue;
      judges.try_emplace(i, runner.graph().outputs()[i], result.standard, request.thresholds)
          .first->second.add(*expected[i], outputs[i]);
    }
    ++result.samples;
    context.progress("verifying", index + 1, data.size());
  }
  for (std::size_t i = 0; i < runner.graph().outputs().size(); ++i) {
    if (judges.contains(i)) {
      result.outputs.push_back(judges.at(i).verdict());
    } else {
      context.notes(formatted("nothing is stored for the output {}, so it is not checked",
                              quote(runner.graph().outputs()[i].name)));
    }
  }
  return result;
}

}  // namespace

bool VerifyResult::passed() const {
  return failures.empty() && !outputs.empty() &&
         std::ranges::all_of(outputs, [](const auto& output) { return output.failures.empty(); });
}

VerifyResult verify_model(const VerifyRequest& request, const JobContext& context) {
  request.thresholds.check();
  require(request.data.path.empty() || (request.sizes.shapes.empty() && request.sizes.dims.empty()),
          "--shape and --dim size generated inputs, so they do not go with data");
  const VerifyResult result = request.original.empty() ? verify_against_stored(request, context)
                                                       : verify_against_original(request, context);
  bool has_decisions = false;
  for (const auto& [name, fidelity, failures] : result.outputs) {
    has_decisions = has_decisions || fidelity.decisions > 0;
    if (fidelity.elements > 0 && fidelity.finite == 0 && failures.empty()) {
      context.notes(formatted("the output {} is never finite, so it shows little", quote(name)));
    } else if (fidelity.elements == 0 && failures.empty()) {
      context.notes(formatted("the output {} is always empty, so it shows little", quote(name)));
    }
  }
  require(!request.thresholds.min_agreement || has_decisions || !result.passed(),
          "--min-agreement needs an output with class scores or labels, and this model has none");
  return result;
}

}  // namespace ingot
