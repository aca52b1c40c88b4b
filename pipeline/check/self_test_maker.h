// Makes the self-test that a file stores. docs/tolerances.md says how its bounds are set.
#pragma once

#include "compare/standard.h"
#include "pipeline/data/dataset.h"
#include "pipeline/job.h"
#include "runtime/run_self_test.h"

namespace ingot {

/// A self-test that was stored, and how the machine that made it fared.
struct SelfTestSummary {
  std::string model_hash;
  /// The name of the user's sample. Nothing if it was generated.
  std::optional<std::string> sample;
  SelfTestResult result;
};

/// Nothing that it stores comes from fusion or from Ingot's own fast kernels, so these cannot vouch
/// for themselves.
class SelfTestMaker {
 public:
  /// Takes the first sample or generates one, so that a fault in it shows before the work.
  /// `original` is specialized, with no pass applied. Raises Invalid if it is random, or does not
  /// run on the sample.
  SelfTestMaker(const Model& original, const DataOptions& options, JobContext context);

  /// Call it with the graph before fusion, if Ingot has quantized it.
  void set_quantized(const Graph& graph) { quantized_ = graph.clone(); }

  /// For a model in 16 bits, whose rounding only the fused graph has: no bound is to be stricter.
  void set_standard(Standard standard) { standard_ = standard; }

  /// Raises Invalid if no output can be checked.
  SelfTest make(const Graph& candidate, std::string model_hash) const;

  const std::optional<std::string>& named_sample() const { return named_sample_; }

 private:
  JobContext context_;
  Graph original_;
  std::optional<Graph> quantized_;
  std::optional<Standard> standard_;
  Feed sample_;
  std::optional<std::string> named_sample_;
};

}  // namespace ingot
