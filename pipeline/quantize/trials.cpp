#include "pipeline/quantize/trials.h"

#include <cmath>

#include "passes/quantize/apply.h"
#include "passes/quantize/sixteen_bits.h"
#include "pipeline/data/draws.h"
#include "pipeline/data/generated.h"

namespace ingot {
namespace {

constexpr std::size_t kKeptOutputBytes = std::size_t{192} << 20U;

std::size_t bytes_of(const Datum& datum) {
  if (datum.is_tensor()) return datum.tensor().byte_size();
  std::size_t bytes = 0;
  if (datum.is_sequence()) {
    for (const Tensor& item : datum.sequence().items) bytes += item.byte_size();
  }
  return bytes;
}

/// A model may have other scores beside the labelled ones.
bool fits_labels(const Datum& output, const Sample& sample,
                 const std::vector<std::int64_t>& labels) {
  const auto classes = labels.empty() ? std::nullopt : top_classes(output);
  return classes && std::ssize(*classes) == sample.rows &&
         (holds_labels(output.tensor().type()) ||
          std::ranges::max(labels) < output.tensor().size() / sample.rows);
}

}  // namespace

Exam set_exam(Runner& original, const SampleList& samples,
              const std::vector<std::vector<std::int64_t>>& labels, const JobContext& context) {
  Exam exam{[samples](std::size_t position) { return samples.read(position); }};
  std::size_t bytes = 0;
  while (exam.size() < samples.size() && bytes < kKeptOutputBytes) {
    if (!labels.empty()) {
      std::ranges::copy(labels[samples.indices[exam.size()]], std::back_inserter(exam.labels));
    }
    exam.outputs.push_back(original.run(exam.read(exam.size())));
    for (const Datum& output : exam.outputs.back()) bytes += bytes_of(output);
    context.progress("running the original", exam.size(), samples.size());
  }
  context.progress("running the original", 1, 1);
  return exam;
}

Exam set_generated_exam(Runner& original, const Notes& notes) {
  constexpr unsigned kSamples = 4;
  Exam exam;
  std::vector<Sample> samples;
  try {
    for (unsigned seed = 0; seed < kSamples; ++seed) {
      samples.push_back(generate_sample(original.graph(), {.seed = seed}, [&](const Sample& tried) {
        exam.outputs.push_back(original.run(tried));
      }));
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    notes(formatted("the fidelity is not measured; give --data: {}", error.what()));
    return {};
  }
  exam.read = [samples](std::size_t position) { return samples[position]; };
  return exam;
}

double OutputScore::noise() const {
  const Fidelity& fidelity = verdict.fidelity;
  const bool is_broken =
      !fidelity.mismatch.empty() || fidelity.nan_mismatches + fidelity.infinity_mismatches > 0;
  return std::max(std::pow(10, -fidelity.sqnr_db / 10), is_broken ? 1.0 : 0.0);
}

Scores take_exam(Runner& candidate, const Exam& exam, Judge judge) {
  const std::vector<GraphOutput>& ports = candidate.graph().outputs();
  std::map<std::size_t, AccuracyMeter> accuracies;
  Scores scores;
  for (std::size_t position = 0; position < exam.size(); ++position) {
    const Sample sample = exam.read(position);
    const std::vector<Datum>& expected = exam.outputs[position];
    const std::vector<Datum> found = candidate.run(sample);
    judge.add(expected, found, {sample.name, sample.rows, &sample.feed});
    for (std::size_t i = 0; position == 0 && i < ports.size(); ++i) {
      if (fits_labels(expected[i], sample, exam.labels))
        accuracies.try_emplace(i, exam.labels, std::vector{ports[i].name});
    }
    for (auto& [i, meter] : accuracies) meter.add(sample, {&expected[i], 1}, {&found[i], 1});
    scores.rows += sample.rows;
  }
  for (OutputVerdict& verdict : judge.verdicts()) scores.outputs.push_back({std::move(verdict)});
  for (const auto& [i, meter] : accuracies) {
    const Accuracy& accuracy = scores.outputs[i].accuracy.emplace(meter.result());
    if (const auto loss = accuracy.failure()) scores.outputs[i].verdict.failures.push_back(*loss);
  }
  return scores;
}

Model Candidates::compile(const QuantizationPlan& plan) const {
  Model model = clone(planned_);
  apply_plan(model.graph, plan);
  fuse(model.graph, passes_, sixteen_bits_of(plan));
  return model;
}

Runner Candidates::runner_for(Model model) const {
  return {with_equal_draws(std::move(model)),
          {.threads = context_.threads, .observes_fallback = true},
          state_};
}

QuantizationPlan with_float(QuantizationPlan plan, std::span<const std::size_t> layers,
                            const std::string& reason) {
  for (const std::size_t index : layers) plan.layers[index].keep_float(reason);
  return plan;
}

QuantizationPlan all_float(QuantizationPlan plan, const std::string& reason) {
  for (LayerPlan& layer : plan.layers) {
    if (layer.is_quantized()) layer.keep_float(reason);
  }
  return plan;
}

}  // namespace ingot
