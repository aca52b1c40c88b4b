// The steps that return some of a plan's layers to float. Each takes a choice and gives the next.
#pragma once

#include "pipeline/quantize/exams.h"

namespace ingot {

/// What plans are tried with.
struct Search {
  const Candidates& candidates;
  const Exams& exams;
  const Budget& budget;
  std::optional<MetricExam>& metric;
};

struct Choice {
  QuantizationPlan plan;
  /// The plan's, if they are known already.
  std::optional<Scores> scores;
  /// Of the layers that were quantized when they were ranked. Empty until something calls for that.
  std::vector<LayerHarm> harms;
  bool meets_budget = true;
};

/// Returns the layers that do far more harm than good.
Choice with_fallback(Choice choice, const Search& search, bool carries_state);

/// Returns as few as the budget needs. If it cannot be met, the plan stays as it is.
Choice within_budget(Choice choice, const Search& search);

/// Returns those that are slower in int8 on this CPU, and keeps the budget.
Choice tuned(Choice choice, const Search& search);

/// On the held-out samples, if there are any.
Scores scores_of(const Choice& choice, const Search& search);

}  // namespace ingot
