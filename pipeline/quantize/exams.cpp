#include "pipeline/quantize/exams.h"

#include "importer/samples/labels.h"

namespace ingot {
namespace {

/// For the figures that `quantize` prints. `verify` takes any number of samples.
constexpr double kReportWork = 1.5e11;
constexpr double kQuickReportWork = 3e10;
constexpr double kLeastComparedRows = 8;
/// For each try of a budget.
constexpr double kBudgetWork = 1e12;
constexpr double kLeastBudgetRows = 100;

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

}  // namespace

Samples open_samples(const QuantizeRequest& request, const Budget& budget, const Model& model,
                     const Notes& notes) {
  constexpr std::size_t kEnoughToSplit = 32;
  if (request.data.source.empty()) return {};
  Samples samples{std::make_unique<Dataset>(request.data, model, DataUse::Statistics, notes)};
  if (budget.limits_outputs() && samples.data->size() < kEnoughToSplit) {
    samples.data.reset();
    samples.data =
        std::make_unique<Dataset>(request.data, model, DataUse::SingleRows, JobContext().notes);
  }
  if (!request.labels.empty()) samples.labels = labels_by_sample(request.labels, *samples.data);
  samples.fitted = SampleList::all(*samples.data, request.data.state);
  if (budget.limits_outputs()) samples.held_out = samples.fitted.hold_out();
  return samples;
}

std::size_t Workload::samples_for(double work, double least_rows) const {
  constexpr double kMostSamples = 1024;
  const double rows = std::max(work / per_row, least_rows);
  return static_cast<std::size_t>(std::clamp(rows / rows_in_sample, 1.0, kMostSamples));
}

Exams set_exams(Runner& original, const Samples& samples, double row_work,
                const QuantizeOptions& options, const Budget& budget, const JobContext& context) {
  const auto held_to_mode = [&](Exam exam) {
    if (options.mode == QuantizeMode::Int16) exam.standard = Standard::Int16;
    if (options.mode == QuantizeMode::Bf16) exam.standard = Standard::BFloat16;
    return exam;
  };
  if (!samples.data) return {held_to_mode(set_generated_exam(original, context.notes))};
  const Workload workload{row_work,
                          std::max(static_cast<double>(samples.fitted.read(0).rows), 1.0)};
  const double work = options.uses(Recovery::FloatFallback) ? kReportWork : kQuickReportWork;
  const std::size_t count = budget.empty() ? workload.samples_for(work, kLeastComparedRows)
                                           : workload.samples_for(kBudgetWork, kLeastBudgetRows);
  const auto exam_on = [&](const SampleList& list) {
    return held_to_mode(
        list.size() > 0 ? set_exam(original, list.some(count), samples.labels, context) : Exam());
  };
  return {exam_on(samples.fitted), exam_on(samples.held_out), workload};
}

}  // namespace ingot
