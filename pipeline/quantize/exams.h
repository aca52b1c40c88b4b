// Divides the user's samples between fitting and judging, and has the original answer them.
#pragma once

#include "pipeline/quantize/trials.h"

namespace ingot {

struct Samples {
  /// Null without data.
  std::unique_ptr<Dataset> data;
  /// For each sample of the dataset. Empty if there are none.
  std::vector<std::vector<std::int64_t>> labels;
  SampleList fitted;
  /// Empty if nothing is fitted, or the samples are too few.
  SampleList held_out;
};

/// With a budget on the outputs, some samples must be held out.
Samples open_samples(const QuantizeRequest& request, const QuantizeOptions& options,
                     bool limits_outputs, const Model& model, const JobContext& context);

/// Work is counted in multiply-adds, so that the machine's speed decides nothing. Two cores do
/// about 1e11 in a second.
struct Workload {
  double per_row = 1;
  double rows_in_sample = 1;

  /// The samples that this much work allows, and enough for `least_rows`.
  std::size_t samples_for(double work, double least_rows) const;
};

struct Exams {
  /// It has measured nothing, so each plan gets a copy.
  Judge judge;
  /// On generated inputs if there is no data.
  Exam fitted;
  Exam held_out;
  Workload workload;
};

/// How many samples a plan is tried on.
enum class Thoroughness { Quick, Usual, ForBudget };

/// `row_work` is what `work_per_row` gives. The exams read the samples, which must outlive them.
Exams set_exams(Runner& original, Judge judge, const Samples& samples, double row_work,
                Thoroughness thoroughness, const JobContext& context);

}  // namespace ingot
