#include "pipeline/verify/verify.h"

#include "base/figures.h"
#include "importer/samples/labels.h"
#include "ir/precision.h"
#include "passes/zero_padding.h"
#include "pipeline/check/limits.h"
#include "pipeline/data/draws.h"
#include "pipeline/embedded_recipe.h"
#include "pipeline/verify/comparison.h"

namespace ingot {
namespace {

/// Of the generated samples.
constexpr auto kBatches = std::to_array<std::int64_t>({1, 1, 2, 3});
/// Below this accuracy of the original, the labels or the preprocessing are likely to be wrong.
constexpr double kDoubtfulAccuracy = 0.25;

SessionOptions candidate_options(const JobContext& context) {
  return {.threads = context.threads, .kernel_table = context.kernel_table};
}

Judging judging_for(const VerifyRequest& request, Standard standard) {
  return {standard, request.thresholds, request.kinds.given, request.overlap_thresholds,
          fed_back(request.data.state)};
}

/// Returns nothing if the candidate refuses the sample, which the original took.
std::optional<std::vector<Datum>> add_sample(Comparison& comparison, const Sample& sample,
                                             std::span<const Datum> reference,
                                             VerifyResult& result) {
  std::vector<Datum> outputs;
  try {
    outputs = comparison.run_candidate(sample);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    result.failures.push_back(
        formatted("the model refuses what the original runs: {}", error.what()));
    return std::nullopt;
  }
  comparison.add(reference, outputs, sample);
  result.samples += sample.rows;
  return outputs;
}

void list_shapes(const Sample& sample, std::vector<GeneratedInput>& inputs) {
  for (const auto& [name, datum] : sample.feed) {
    if (!datum.is_tensor()) continue;
    auto input = std::ranges::find(inputs, name, &GeneratedInput::name);
    if (input == inputs.end()) input = inputs.insert(input, {name});
    const Extents& shape = datum.tensor().shape();
    if (std::ranges::count(input->shapes, shape) == 0) input->shapes.push_back(shape);
  }
}

void compare_on_generated(Comparison& comparison, const VerifyRequest& request,
                          const JobContext& context, VerifyResult& result) {
  require(request.labels.empty(), "--labels needs --data");
  result.generated = true;
  if (result.standard == Standard::Int8 || result.standard == Standard::Int4) {
    context.notes("generated inputs tell little about int8; give real samples with --data");
  }
  const Graph shared = comparison.original_with_shared_inputs();
  std::exception_ptr refusal;
  for (unsigned seed = 0; seed < kBatches.size(); ++seed) {
    // A stream keeps its sizes.
    const unsigned variant = request.data.state.empty() ? seed : 0;
    std::vector<Datum> reference;
    Sample sample;
    try {
      sample = generate_sample(
          shared, {request.sizes, kBatches.at(variant), seed, variant, /*is_padded=*/seed > 0},
          [&](const Sample& tried) {
            reference = comparison.run_original(tried, iteration_limit());
          });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Invalid) throw;
      if (!refusal) refusal = std::current_exception();
      continue;
    }
    list_shapes(sample, result.generated_inputs);
    result.generated_samples.push_back(sample);
    if (!add_sample(comparison, sample, reference, result)) return;
    context.progress("verifying", seed + 1, kBatches.size());
  }
  if (result.samples == 0) std::rethrow_exception(refusal);
}

void compare_on_data(Comparison& comparison, const Dataset& data, const VerifyRequest& request,
                     const JobContext& context, VerifyResult& result) {
  std::optional<AccuracyMeter> accuracy;
  if (!request.labels.empty()) {
    accuracy.emplace(read_labels(request.labels, data.source().row_files()),
                     names_of_outputs(comparison.verdicts()));
  }
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Sample sample = data.read(index);
    const std::vector<Datum> reference = comparison.run_original(sample);
    const auto outputs = add_sample(comparison, sample, reference, result);
    if (!outputs) return;
    if (accuracy) accuracy->add(sample, reference, *outputs);
    context.progress("verifying", index + 1, data.size());
  }
  require(result.samples > 0, "{} holds no samples", quote(request.data.source.name()));
  if (!accuracy) return;
  result.accuracy = accuracy->result();
  if (result.accuracy->original < kDoubtfulAccuracy) {
    context.notes(formatted("the original's accuracy is {}; check the labels and the preprocessing",
                            percent(result.accuracy->original)));
  }
}

/// Passes what the check of `optimize` passes: an output that the original's rounding moves as far.
void excuse_rounding(Comparison& comparison, const Dataset* data, const VerifyRequest& request,
                     const JobContext& context, VerifyResult& result) {
  std::set<std::size_t> suspects;
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    if (!result.outputs[i].failures.empty()) suspects.insert(i);
  }
  const auto read = [&](std::size_t i) {
    return data != nullptr ? data->read(i) : result.generated_samples[i];
  };
  const std::size_t samples = data != nullptr ? data->size() : result.generated_samples.size();
  for (const std::size_t i :
       comparison.decided_by_rounding(suspects, samples, read, request.kinds.given)) {
    context.notes(
        formatted("rounding alone moves the output {} of the original as far, so it passes: {}",
                  quote(result.outputs[i].name), join(result.outputs[i].failures, "; ")));
    result.outputs[i].failures.clear();
  }
}

VerifyResult verify_against_original(const VerifyRequest& request, const JobContext& context) {
  Model original = open_onnx_model(request.original, context);
  Model candidate = open_model(request.model, context);
  embed_recipe_like(candidate, original);
  VerifyResult result{.standard = choose_standard(candidate, &original),
                      .failures = interface_differences(original, candidate)};
  if (!result.failures.empty()) return result;
  zero_padded_tokens_like(candidate, original);
  adopt_input_sizes(original.graph, candidate.graph);
  if (request.data.source.empty()) add_limits(original.graph);
  result.has_ranges = has_quantized_layer(candidate.graph) && !has_quantized_layer(original.graph);
  note_equal_draws(original.graph, context.notes);
  const bool is_coarser =
      has_recorded_quantization(candidate) ||
      ((result.standard == Standard::Int8 || result.standard == Standard::Int4) &&
       !has_quantized_layer(original.graph));
  Comparison comparison(
      std::move(original), std::move(candidate), judging_for(request, result.standard),
      request.data.state,
      {context.threads, request.strict ? KernelChoice::ReferenceOnly : KernelChoice::LibraryOnly},
      candidate_options(context));
  std::optional<Dataset> data;
  if (request.data.source.empty()) {
    compare_on_generated(comparison, request, context, result);
  } else {
    const Graph shared = comparison.original_with_shared_inputs();
    data.emplace(request.data, comparison.candidate(), DataUse::Statistics, context.notes, &shared);
    compare_on_data(comparison, *data, request, context, result);
  }
  if (!result.failures.empty()) return result;
  result.outputs = comparison.verdicts();
  if (!is_coarser && request.thresholds.flags().empty() && request.data.state.empty())
    excuse_rounding(comparison, data ? &*data : nullptr, request, context, result);
  if (const auto loss = result.accuracy ? result.accuracy->failure() : std::nullopt)
    std::ranges::find(result.outputs, result.accuracy->output, &OutputVerdict::name)
        ->failures.push_back(*loss);
  return result;
}

VerifyResult verify_against_stored(const VerifyRequest& request, const JobContext& context) {
  require(!request.data.source.empty(), "verify needs the original model, or --expect DIR");
  require(request.labels.empty(), "--labels needs the original model and --data");
  require(!request.strict,
          "--strict chooses how the original runs, so it does not go with --expect");
  Runner runner(open_model(request.model, context), candidate_options(context), request.data.state);
  const Dataset data(request.data, runner.model(), DataUse::StoredOutputs, context.notes);
  VerifyResult result{choose_standard(runner.model(), nullptr)};
  Judge judge(runner.graph(), judging_for(request, result.standard));
  std::vector<bool> is_stored(runner.graph().outputs().size());
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Sample sample = data.read(index);
    const std::vector<std::optional<Datum>> expected = data.source().expected_outputs(index);
    const std::vector<Datum> outputs = runner.run(sample);
    for (std::size_t i = 0; i < outputs.size(); ++i) is_stored[i] = is_stored[i] || expected[i];
    judge.add_stored(expected, outputs, {.name = sample.name, .inputs = &sample.feed});
    ++result.samples;
    context.progress("verifying", index + 1, data.size());
  }
  const std::vector<OutputVerdict> verdicts = judge.verdicts();
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (is_stored[i]) {
      result.outputs.push_back(verdicts[i]);
    } else {
      context.notes(formatted("nothing is stored for the output {}, so it is not checked",
                              quote(runner.graph().outputs()[i].name)));
    }
  }
  return result;
}

}  // namespace

bool VerifyResult::passed() const {
  return failures.empty() && !outputs.empty() && all_passed(outputs) &&
         std::ranges::all_of(isa_runs, [](const IsaRun& run) { return run.failures.empty(); });
}

std::vector<std::string> VerifyResult::all_failures() const {
  std::vector<std::string> all = failures;
  std::ranges::copy(failures_of(outputs), std::back_inserter(all));
  return all;
}

IsaRun VerifyResult::as_isa_run() const {
  IsaRun run{instruction_set, std::nullopt, all_failures()};
  if (const OutputVerdict* worst = worst_of(outputs)) run.sqnr_db = worst->fidelity.sqnr_db;
  if (outputs.empty() && failures.empty()) run.failures.emplace_back("no output was compared");
  return run;
}

VerifyResult verify_model(const VerifyRequest& request, const JobContext& context) {
  request.thresholds.check();
  require(request.data.source.empty() || request.sizes.empty(),
          "--shape and --dim size generated inputs, so they do not go with data");
  VerifyResult result = request.original.empty() ? verify_against_stored(request, context)
                                                 : verify_against_original(request, context);
  result.instruction_set = instruction_set();
  result.thresholds = request.thresholds;
  for (const auto& [name, fidelity, failures] : result.outputs) {
    if (fidelity.kind == OutputKind::Ignore || fidelity.signal) continue;
    if (fidelity.elements > 0 && fidelity.finite == 0 && failures.empty()) {
      context.notes(formatted("the output {} is never finite, so it shows little", quote(name)));
    } else if (fidelity.elements == 0 && failures.empty()) {
      context.notes(formatted("the output {} is always empty, so it shows little", quote(name)));
    }
  }
  if (result.passed()) request.thresholds.check_use(result.outputs);
  return result;
}

}  // namespace ingot
