#include "pipeline/quantize/exams.h"

#include "importer/samples/labels.h"
#include "pipeline/quantize/padding.h"
#include "pipeline/quantize/refusals.h"

namespace ingot {
namespace {

struct ExamSize {
  double work;
  double least_rows;
};

/// In the order of `Thoroughness`. `verify` takes any number of samples.
constexpr auto kExamSizes = std::to_array<ExamSize>({{3e10, 8}, {1.5e11, 24}, {1e12, 100}});

std::vector<std::vector<std::int64_t>> labels_by_sample(const DataSource& source,
                                                        const Dataset& data) {
  const std::vector<std::int64_t> labels = read_labels(source, data.source().row_files());
  std::vector<std::vector<std::int64_t>> by_sample(data.size());
  std::size_t row = 0;
  for (std::size_t index = 0; index < data.size(); ++index) {
    for (std::int64_t rows = data.read(index).rows; rows > 0; --rows)
      by_sample[index].push_back(labels.at(row++));
  }
  return by_sample;
}

void check_labels(const Exams& exams) {
  std::vector<std::int64_t> labels = exams.fitted.labels;
  labels.insert(labels.end(), exams.held_out.labels.begin(), exams.held_out.labels.end());
  AccuracyMeter meter(labels, names_of_outputs(exams.judge.verdicts()));
  for (const Exam* exam : {&exams.fitted, &exams.held_out}) {
    for (std::size_t i = 0; i < exam->size(); ++i)
      meter.add(exam->read(i), exam->outputs[i], exam->outputs[i]);
  }
  require_better_than_chance(meter.result());
}

}  // namespace

Samples open_samples(const QuantizeRequest& request, const QuantizeOptions& options,
                     bool limits_outputs, const Model& model, const JobContext& context) {
  constexpr std::size_t kEnoughToSplit = 32;
  constexpr std::size_t kLeastToHoldOut = 4;
  if (request.data.source.empty()) return {};
  Samples samples{
      std::make_unique<Dataset>(request.data, model, DataUse::Statistics, context.notes)};
  if (samples.data->size() < kEnoughToSplit) {
    samples.data.reset();
    samples.data =
        std::make_unique<Dataset>(request.data, model, DataUse::SingleRows, JobContext().notes);
  }
  if (request.profiles.empty()) require_stated_scale(*samples.data, request.data.images);
  if (!request.labels.empty()) samples.labels = labels_by_sample(request.labels, *samples.data);
  samples.fitted = SampleList::all(*samples.data, request.data.state);
  const bool is_fitted = !options.has_sixteen_bits();
  if (options.needs_ranges() && request.profiles.empty()) require_varied(samples.fitted);
  if (is_fitted) samples.fitted.padding_mask = find_padding_mask(model, samples.fitted, context);
  if (limits_outputs || (is_fitted && samples.fitted.size() >= kLeastToHoldOut))
    samples.held_out = samples.fitted.hold_out();
  return samples;
}

std::size_t Workload::samples_for(double work, double least_rows) const {
  constexpr double kMostSamples = 1024;
  const double rows = std::max(work / per_row, least_rows);
  return static_cast<std::size_t>(std::clamp(rows / rows_in_sample, 1.0, kMostSamples));
}

Exams set_exams(Runner& original, Judge judge, const Samples& samples, double row_work,
                Thoroughness thoroughness, const JobContext& context) {
  Exams exams{std::move(judge)};
  if (samples.data) {
    exams.workload = {row_work, std::max(static_cast<double>(samples.fitted.read(0).rows), 1.0)};
    const auto [work, least_rows] = kExamSizes.at(static_cast<std::size_t>(thoroughness));
    const std::size_t count = exams.workload.samples_for(work, least_rows);
    exams.fitted = set_exam(original, samples.fitted.some(count), samples.labels, context);
    exams.held_out = set_exam(original, samples.held_out.some(count), samples.labels, context);
  } else {
    exams.fitted = set_generated_exam(original, context.notes);
  }
  if (exams.fitted.size() > 0) exams.judge.settle(exams.fitted.outputs.front());
  if (!samples.labels.empty()) check_labels(exams);
  return exams;
}

}  // namespace ingot
