#include "pipeline/quantize/trials.h"

#include <cmath>

#include "passes/quantize/apply.h"
#include "passes/quantize/sixteen_bits.h"
#include "pipeline/data/generated.h"

namespace ingot {
namespace {

constexpr std::size_t kKeptOutputBytes = std::size_t{128} << 20U;

std::size_t bytes_of(const Datum& datum) {
  if (datum.is_tensor()) return datum.tensor().byte_size();
  std::size_t bytes = 0;
  if (datum.is_sequence()) {
    for (const Tensor& item : datum.sequence().items) bytes += item.byte_size();
  }
  return bytes;
}

/// Judges one output, and keeps each sample's part in its noise.
class Scorer {
 public:
  Scorer(const GraphOutput& output, const Exam& exam)
      : judge_(output, exam.standard, {}), exam_(exam), name_(output.name) {}

  void add(const Sample& sample, const Datum& reference, const Datum& candidate) {
    if (powers_.empty() && !exam_.labels.empty()) {
      const auto classes = top_classes(reference);
      if (classes && std::ssize(*classes) == sample.rows && holds_labels_of(reference, sample)) {
        accuracy_.emplace(exam_.labels, std::vector{name_});
      }
    }
    if (accuracy_) accuracy_->add(sample, {&reference, 1}, {&candidate, 1});
    const Fidelity before = judge_.verdict().fidelity;
    judge_.add(reference, candidate);
    const Fidelity after = judge_.verdict().fidelity;
    powers_.emplace_back(after.error_power - before.error_power,
                         after.reference_power - before.reference_power);
  }

  OutputScore score() const {
    OutputScore score{judge_.verdict()};
    if (accuracy_) score.accuracy = accuracy_->result();
    const Fidelity& all = score.verdict.fidelity;
    if (!(all.error_power > 0 && all.reference_power > 0)) return score;
    for (const auto& [error, signal] : powers_) {
      score.noise_error += std::pow((error / all.error_power) - (signal / all.reference_power), 2);
    }
    score.noise_error = std::sqrt(score.noise_error);
    return score;
  }

 private:
  /// A model may have other scores beside the labelled ones.
  bool holds_labels_of(const Datum& datum, const Sample& sample) const {
    return holds_labels(datum.tensor().type()) ||
           std::ranges::max(exam_.labels) < datum.tensor().size() / sample.rows;
  }

  OutputJudge judge_;
  const Exam& exam_;
  std::string name_;
  std::optional<AccuracyMeter> accuracy_;
  /// The error's and the reference's, for each sample.
  std::vector<std::pair<double, double>> powers_;
};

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

Scores take_exam(Runner& candidate, const Exam& exam, std::size_t limit) {
  std::vector<Scorer> scorers;
  for (const GraphOutput& output : candidate.graph().outputs()) scorers.emplace_back(output, exam);
  Scores scores;
  for (std::size_t position = 0; position < std::min(limit, exam.size()); ++position) {
    const Sample sample = exam.read(position);
    const std::vector<Datum> outputs = candidate.run(sample);
    for (std::size_t i = 0; i < scorers.size(); ++i) {
      scorers[i].add(sample, exam.outputs[position][i], outputs[i]);
    }
    scores.rows += sample.rows;
  }
  for (const Scorer& scorer : scorers) scores.outputs.push_back(scorer.score());
  return scores;
}

Model Candidates::compile(const QuantizationPlan& plan) const {
  Model model = clone(planned_);
  apply_plan(model.graph, plan);
  fuse(model.graph, passes_, sixteen_bits_of(plan));
  return model;
}

Runner Candidates::build(const QuantizationPlan& plan) const {
  return {compile(plan), {context_.threads}, state_};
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
