// The user's own measure of a model, taken of the original and of each plan that is tried.
#pragma once

#include "pipeline/quantize/trials.h"

namespace ingot {

struct Metric {
  /// Higher is better. What it throws ends the job. Empty if there is no metric.
  std::function<double(Model)> score;
  /// How far below the original's the score may fall. Without it, the scores are only reported.
  std::optional<double> max_drop;
};

struct MetricScores {
  double original = 0;
  double candidate = 0;
};

/// Scores no plan twice, since a metric may take minutes. Keeps references to its arguments.
class MetricExam {
 public:
  /// Raises Invalid if the original's score is not finite.
  MetricExam(const Metric& metric, const Model& original, const Candidates& candidates);

  /// Plans must differ only in how far their layers have climbed.
  MetricScores scores(const QuantizationPlan& plan);

 private:
  const Metric& metric_;
  const Candidates& candidates_;
  double original_;
  /// By each layer's arithmetic, and whether that has 16 bits.
  std::map<std::vector<std::pair<Arithmetic, bool>>, double> known_;
};

/// How the scores miss the metric's limit, in words.
std::optional<std::string> metric_failure(const Metric& metric, const MetricScores& scores);

}  // namespace ingot
