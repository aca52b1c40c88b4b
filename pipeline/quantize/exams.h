// Divides the user's samples between fitting and judging, and has the original answer them.
#pragma once

#include "pipeline/quantize/budget.h"

namespace ingot {

struct Samples {
  /// Null without data.
  std::unique_ptr<Dataset> data;
  /// For each sample of the dataset. Empty if there are none.
  std::vector<std::vector<std::int64_t>> labels;
  SampleList fitted;
  /// Only for a budget on the outputs.
  SampleList held_out;
};

Samples open_samples(const QuantizeRequest& request, const Budget& budget, const Model& model,
                     const Notes& notes);

/// Work is counted in multiply-adds, so that the machine's speed decides nothing. Two cores do
/// about 1e11 in a second.
struct Workload {
  double per_row = 1;
  double rows_in_sample = 1;

  /// The samples that this much work allows, and enough for `least_rows`.
  std::size_t samples_for(double work, double least_rows) const;
};

struct Exams {
  /// On generated inputs if there is no data.
  Exam fitted;
  Exam held_out;
  Workload workload;
};

/// `row_work` is what `work_per_row` gives. The exams read the samples, which must outlive them.
Exams set_exams(Runner& original, const Samples& samples, double row_work,
                const QuantizeOptions& options, const Budget& budget, const JobContext& context);

}  // namespace ingot
