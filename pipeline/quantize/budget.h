// What the user demands of the outputs.
#pragma once

#include "pipeline/quantize/metric.h"

namespace ingot {

/// Why a layer has climbed, if there is a budget.
inline constexpr const char* kBudgetReason = "the budget needs it";

struct Budget {
  OutputLimits min_sqnr;
  OutputLimits min_agreement;
  /// In points of top-1 accuracy.
  OutputLimits max_drop;
  Metric metric;

  bool limits_outputs() const {
    return !min_sqnr.empty() || !min_agreement.empty() || !max_drop.empty();
  }
  bool empty() const { return !limits_outputs() && !metric.max_drop; }

  /// Raises Invalid for a value outside its range, and for a name that is no output.
  void check(const Graph& graph) const;
  /// Raises Invalid for a limit on something that was not measured.
  void check(const Scores& scores) const;

  /// Whether a limit on agreement or accuracy applies to the output.
  bool limits_decisions(const OutputScore& output) const;
  /// Whether the user has said what is good enough for it.
  bool replaces_standard(const OutputScore& output) const;

  /// Each limit that an output misses, in words.
  std::vector<std::string> failures(const OutputScore& output) const;
};

}  // namespace ingot
