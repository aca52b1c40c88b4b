// Runs a model beside its original, sample by sample, and judges each output.
#pragma once

#include "compare/judge.h"
#include "pipeline/data/runner.h"
#include "pipeline/job.h"

namespace ingot {

/// How the candidate's inputs and outputs differ from the original's in name, type or shape.
std::vector<std::string> interface_differences(const Model& original, const Model& candidate);

/// Gives the original the sizes and frozen inputs that the candidate was made for.
void specialize_like(const Model& candidate, Model& original);

/// Gives the candidate's inputs every size that the original fixes, so that samples suit both.
void adopt_input_sizes(const Graph& original, Graph& candidate);

/// The original runs as imported, and is fed the values to which the candidate's inputs were set.
/// Each model carries its own state, and both draw the same random numbers.
class Comparison {
 public:
  /// The models must have no `interface_differences`.
  Comparison(Model original, Model candidate, const Judging& judging, const StateLinks& state,
             SessionOptions original_options, SessionOptions candidate_options);

  const Model& candidate() const { return candidate_.model(); }

  /// What to generate samples for: the candidate says which inputs are fed and their sizes, but the
  /// original which values are valid, or a candidate that takes fewer token ids would pass.
  Graph original_with_shared_inputs() const;

  /// Both in the original's order.
  std::vector<Datum> run_original(Sample sample, const RunObserver& observer = {});
  std::vector<Datum> run_candidate(const Sample& sample);

  void add(std::span<const Datum> reference, std::span<const Datum> candidate,
           const Sample& sample) {
    judge_.add(reference, candidate, {sample.name, sample.rows, &sample.feed});
  }
  std::vector<OutputVerdict> verdicts() const { return judge_.verdicts(); }

  /// The outputs among `suspects` that differ on these samples, but never by more than the
  /// original's own rounding does. Not for a stream.
  std::set<std::size_t> decided_by_rounding(std::set<std::size_t> suspects, std::size_t samples,
                                            const std::function<Sample(std::size_t)>& read,
                                            const std::map<std::string, OutputKind>& kinds);

 private:
  Runner original_;
  Runner candidate_;
  Feed set_values_;
  Judge judge_;
};

}  // namespace ingot
