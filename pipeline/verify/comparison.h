// Runs a model beside its original, sample by sample, and judges each output.
#pragma once

#include "pipeline/data/runner.h"
#include "pipeline/job.h"
#include "pipeline/verify/verdict.h"

namespace ingot {

/// How the candidate's inputs and outputs differ from the original's in name, type or shape.
std::vector<std::string> interface_differences(const Model& original, const Model& candidate);

/// The original runs as imported, on none of Ingot's own fast kernels, and is fed the values to
/// which the candidate's inputs were set. Each model carries its own state.
class Comparison {
 public:
  /// The models must have no `interface_differences`.
  Comparison(Model original, Model candidate, Standard standard, const Thresholds& thresholds,
             const StateLinks& state, int threads);

  const Model& candidate() const { return candidate_.model(); }

  /// Both in the original's order.
  std::vector<Datum> run_original(Sample sample);
  std::vector<Datum> run_candidate(const Sample& sample);

  void add(std::span<const Datum> reference, std::span<const Datum> candidate);
  std::vector<OutputVerdict> verdicts() const;

 private:
  Runner original_;
  Runner candidate_;
  Feed set_values_;
  std::vector<OutputJudge> judges_;
};

}  // namespace ingot
