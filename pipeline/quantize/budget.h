// What the user demands of the outputs, and the search for a plan that meets it.
#pragma once

#include "pipeline/quantize/metric.h"
#include "pipeline/quantize/sensitivity.h"

namespace ingot {

/// Why a layer that a budget returned to float is there.
inline constexpr const char* kBudgetReason = "the budget needs it in float";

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

  /// Each limit that an output misses, in words. With `margin`, the SQNR has to clear its limit by
  /// its standard error.
  std::vector<std::string> failures(const OutputScore& output, bool margin) const;
};

/// The samples on which a budget has to hold. A stream runs them in this order.
struct BudgetExams {
  const Exam& calibration;
  const Exam& held_out;
  /// Present if the budget has a metric.
  std::optional<MetricExam>& metric;
};

/// Returns as little as it can to float. `harms` gives those of the plan's layers, and is called
/// only if that is needed. Nothing if no layer could stay quantized.
std::optional<QuantizationPlan> meet_budget(const Budget& budget, const QuantizationPlan& plan,
                                            const Candidates& candidates, const BudgetExams& exams,
                                            const std::function<std::vector<LayerHarm>()>& harms);

}  // namespace ingot
