// Takes all figures of one output: those that any has, and those of its kind.
#pragma once

#include "compare/breakdown.h"
#include "compare/kinds/spectrum.h"

namespace ingot {

struct MeterOptions {
  std::optional<Tolerance> tolerance;
  /// Measures the overlap of the elements above this.
  std::optional<double> threshold;
  /// The runs are the steps of a stream.
  bool is_stream = false;
  /// As `RankingMeter` takes it.
  double tie = 0;
  /// Counts the top class of whatever has the form of scores.
  bool needs_agreement = false;
};

class OutputMeter {
 public:
  OutputMeter(const OutputRole& role, const MeterOptions& options);

  const OutputRole& role() const { return role_; }

  /// `scores` are the reference's for a ranking, or null. Only a signal may differ in length.
  void add(const Datum& reference, const Datum& candidate, const SampleTag& sample,
           const Tensor* scores = nullptr, bool may_differ_in_length = false);
  /// For tensors that are not compared element by element.
  void add_non_finite(const Tensor& reference, const Tensor& candidate);
  Fidelity result() const;

 private:
  OutputRole role_;
  FidelityMeter pooled_;
  BreakdownMeter breakdown_;
  std::optional<ClassMeter> classes_;
  std::optional<EmbeddingMeter> embeddings_;
  std::optional<RankingMeter> ranking_;
  std::optional<SpectrumMeter> spectrum_;
  std::int64_t new_non_finite_ = 0;
};

}  // namespace ingot
