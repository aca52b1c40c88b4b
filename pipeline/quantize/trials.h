// Tries plans on samples, and scores them against the original's outputs.
#pragma once

#include "compare/judge.h"
#include "passes/quantize/plan.h"
#include "pipeline/data/runner.h"
#include "pipeline/optimize.h"
#include "pipeline/quantize/samples.h"
#include "pipeline/verify/accuracy.h"

namespace ingot {

/// Samples with the original's outputs.
struct Exam {
  std::function<Sample(std::size_t)> read;
  std::vector<std::vector<Datum>> outputs;
  /// For each row of each sample in turn. Empty if there are none.
  std::vector<std::int64_t> labels;

  std::size_t size() const { return outputs.size(); }
};

/// Runs the original on as many of the samples as its outputs can be kept for. `labels` is empty,
/// or has those of each sample of the dataset.
Exam set_exam(Runner& original, const SampleList& samples,
              const std::vector<std::vector<std::int64_t>>& labels, const JobContext& context);

/// On generated inputs. Empty if the original runs on none.
Exam set_generated_exam(Runner& original, const Notes& notes);

struct OutputScore {
  OutputVerdict verdict;
  /// With labels, for an output that holds classes.
  std::optional<Accuracy> accuracy;

  /// The error's power as a share of the signal's.
  double noise() const;
};

struct Scores {
  std::vector<OutputScore> outputs;
  std::int64_t rows = 0;
};

/// `judge` has measured nothing. A stream goes on from the runner's state.
Scores take_exam(Runner& candidate, const Exam& exam, Judge judge);

/// Builds the model that a plan gives. Keeps references to its arguments.
class Candidates {
 public:
  Candidates(const Model& planned, const PassOptions& passes, const StateLinks& state,
             const JobContext& context)
      : planned_(planned), passes_(passes), state_(state), context_(context) {}

  Model compile(const QuantizationPlan& plan) const;
  Runner runner_for(Model model) const;
  Runner build(const QuantizationPlan& plan) const { return runner_for(compile(plan)); }

  const Model& planned() const { return planned_; }
  const PassOptions& passes() const { return passes_; }
  bool is_stream() const { return !state_.empty(); }
  const JobContext& context() const { return context_; }

 private:
  const Model& planned_;
  const PassOptions& passes_;
  const StateLinks& state_;
  const JobContext& context_;
};

/// The plan with these layers in float.
QuantizationPlan with_float(QuantizationPlan plan, std::span<const std::size_t> layers,
                            const std::string& reason);

/// The same for all that are quantized.
QuantizationPlan all_float(QuantizationPlan plan, const std::string& reason);

}  // namespace ingot
