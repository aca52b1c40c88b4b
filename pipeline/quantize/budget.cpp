#include "pipeline/quantize/budget.h"

namespace ingot {
namespace {

void check_limits(const OutputLimits& limits, std::string_view flag, double least, double most,
                  std::string_view form, const Graph& graph) {
  const auto check_value = [&](double value) {
    require(value >= least && value <= most, "{} must be {}", flag, form);
  };
  if (limits.all) check_value(*limits.all);
  for (const auto& [name, value] : limits.by_output) {
    check_value(value);
    require_output(graph, flag, name);
  }
}

void check_measured(const OutputLimits& limits, std::string_view flag, const Scores& scores,
                    bool (*is_measured)(const OutputScore&), std::string_view need) {
  require(!limits.all || std::ranges::any_of(scores.outputs, is_measured),
          "{} needs an output with {}", flag, need);
  for (const OutputScore& output : scores.outputs) {
    require(!limits.by_output.contains(output.verdict.name) || is_measured(output),
            "{} names the output {}, which does not hold {}", flag, quote(output.verdict.name),
            need);
  }
}

}  // namespace

void Budget::check(const Graph& graph) const {
  check_limits(min_sqnr, "--min-sqnr", -kExactSqnr, kExactSqnr, "a number of decibels up to 300",
               graph);
  check_limits(min_agreement, "--min-agreement", 0, 1, "a fraction from 0 to 1", graph);
  check_limits(max_drop, "--max-drop", 0, 100, "from 0 to 100 points", graph);
  require(metric.max_drop.value_or(0) >= 0, "the metric's max_drop must be 0 or more");
}

void Budget::check(const Scores& scores) const {
  check_measured(
      min_agreement, "--min-agreement", scores,
      [](const OutputScore& output) { return output.verdict.fidelity.agreement().has_value(); },
      "class scores or classes");
  check_measured(
      max_drop, "--max-drop", scores,
      [](const OutputScore& output) { return output.accuracy.has_value(); },
      "the classes of the labels");
}

bool Budget::limits_decisions(const OutputScore& output) const {
  const std::string& name = output.verdict.name;
  return (min_agreement.of(name) && output.verdict.fidelity.agreement()) ||
         (max_drop.of(name) && output.accuracy);
}

bool Budget::replaces_standard(const OutputScore& output) const {
  return output.verdict.fidelity.kind != OutputKind::Ignore &&
         (min_sqnr.of(output.verdict.name) || limits_decisions(output));
}

std::vector<std::string> Budget::failures(const OutputScore& output) const {
  // Counts that are equal to a limit must not miss it by rounding.
  constexpr double kRounding = 1e-9;
  const std::string& name = output.verdict.name;
  const Fidelity& fidelity = output.verdict.fidelity;
  const std::optional<double> decibels = min_sqnr.of(name);
  const auto agreement = fidelity.agreement() ? min_agreement.of(name) : std::nullopt;
  const auto drop = output.accuracy ? max_drop.of(name) : std::nullopt;
  if (!replaces_standard(output)) return {};

  std::vector<std::string> failures =
      failures_of(fidelity, Criteria{.min_sqnr = decibels, .min_agreement = agreement});
  // A list's SQNR covers only the boxes that match.
  if (fidelity.is_listed && fidelity.holds_boxes)
    std::ranges::copy(failures_of(*fidelity.detections, *fitness_of(Standard::Int8)),
                      std::back_inserter(failures));
  const double lost = drop ? 100 * (output.accuracy->original - output.accuracy->candidate) : 0;
  if (drop && lost > *drop + kRounding) {
    failures.push_back(formatted("accuracy drops by {:.1f} points, more than {:g}", lost, *drop));
  }
  return failures;
}

}  // namespace ingot
