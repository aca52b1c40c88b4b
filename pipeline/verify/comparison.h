// Runs a model beside its original, sample by sample, and judges each output.
#pragma once

#include "compare/verdict.h"
#include "pipeline/data/runner.h"
#include "pipeline/job.h"

namespace ingot {

/// How the candidate's inputs and outputs differ from the original's in name, type or shape.
std::vector<std::string> interface_differences(const Model& original, const Model& candidate);

/// Gives the candidate's inputs every size that the original fixes, so that samples suit both.
void adopt_input_sizes(const Graph& original, Graph& candidate);

/// How the outputs of a model are measured and judged.
struct Judging {
  Standard standard = Standard::Fp32;
  Thresholds thresholds;
  /// By output.
  std::map<std::string, double> overlap_thresholds;
  StateLinks state;

  /// One for each output. Raises Invalid for an overlap threshold that names none.
  std::vector<OutputJudge> judges_for(const Graph& graph) const;
};

/// The original runs as imported, and is fed the values to which the candidate's inputs were set.
/// Each model carries its own state.
class Comparison {
 public:
  /// The models must have no `interface_differences`.
  Comparison(Model original, Model candidate, const Judging& judging,
             SessionOptions original_options, SessionOptions candidate_options);

  const Model& candidate() const { return candidate_.model(); }

  /// What to generate samples for: the candidate says which inputs are fed and their sizes, but the
  /// original which values are valid, or a candidate that takes fewer token ids would pass.
  Graph original_with_shared_inputs() const;

  /// Both in the original's order.
  std::vector<Datum> run_original(Sample sample, const RunObserver& observer = {});
  std::vector<Datum> run_candidate(const Sample& sample);

  void add(std::span<const Datum> reference, std::span<const Datum> candidate,
           const SampleTag& sample);
  std::vector<OutputVerdict> verdicts() const;

 private:
  Runner original_;
  Runner candidate_;
  Feed set_values_;
  std::vector<OutputJudge> judges_;
};

}  // namespace ingot
