#include "compare/verdict.h"

#include "compare/token_scores.h"

namespace ingot {
namespace {

/// A default agreement fails only this many standard errors below its bound, so that one near tie
/// among a few samples decides nothing.
constexpr double kStandardErrors = 2;

std::optional<Tolerance> tolerance_of(const Thresholds& thresholds) {
  if (!thresholds.rtol && !thresholds.atol) return std::nullopt;
  return Tolerance{thresholds.rtol.value_or(kOnnxRelative),
                   thresholds.atol.value_or(kOnnxAbsolute)};
}

std::optional<Tolerance> measured_tolerance(const Thresholds& thresholds, Standard standard,
                                            ElementType type) {
  const std::optional<Tolerance> asked = tolerance_of(thresholds);
  return asked ? asked : default_criteria(standard, type).tolerance;
}

/// The default, eased where the measurement can say nothing.
Criteria eased(Criteria criteria, const Fidelity& fidelity) {
  if (criteria.tolerance && criteria.min_sqnr && fidelity.max_abs_error <= kOnnxAbsolute) {
    criteria.min_sqnr = fidelity.max_abs_error > kUnderflow ? kTinyOutputSqnr : -kExactSqnr;
  }
  if (criteria.min_agreement && fidelity.decisions > 0) {
    double& bound = *criteria.min_agreement;
    const auto count = static_cast<double>(fidelity.decisions);
    bound -= kStandardErrors * std::sqrt(bound * (1 - bound) / count);
  }
  return criteria;
}

BreakdownOptions for_output(BreakdownOptions options, const GraphOutput& output) {
  options.has_token_scores = holds_token_scores(output);
  return options;
}

}  // namespace

const OutputVerdict* worst_of(const std::vector<OutputVerdict>& outputs) {
  const auto worst = std::ranges::min_element(outputs, {}, [](const OutputVerdict& it) {
    return it.fidelity.finite > 0 ? it.fidelity.sqnr_db : HUGE_VAL;
  });
  return worst != outputs.end() && worst->fidelity.finite > 0 ? &*worst : nullptr;
}

std::vector<std::string> Thresholds::flags() const {
  Declared<Thresholds> declared;
  declared.fields = *this;
  std::vector<std::string> words;
  for (const Option& it : declared.options.all()) {
    const auto& bound = *static_cast<const std::optional<double>*>(it.field);
    if (bound) words.push_back(formatted("{} {}", it.flag, *bound));
  }
  return words;
}

void Thresholds::check() const {
  require(std::isfinite(min_sqnr.value_or(0)), "--min-sqnr must be a number of decibels");
  require(min_agreement.value_or(0) >= 0 && min_agreement.value_or(0) <= 1,
          "--min-agreement must be a fraction from 0 to 1");
  require(rtol.value_or(0) >= 0 && atol.value_or(0) >= 0,
          "--rtol and --atol must be numbers that are not negative");
}

void Thresholds::check_use(const std::vector<OutputVerdict>& outputs) const {
  const auto decides = [](const OutputVerdict& output) { return output.fidelity.decisions > 0; };
  require(!min_agreement || !all_passed(outputs) || std::ranges::any_of(outputs, decides),
          "--min-agreement needs an output with class scores or labels, and this model has none");
}

bool all_passed(const std::vector<OutputVerdict>& outputs) {
  return std::ranges::all_of(outputs, [](const auto& output) { return output.failures.empty(); });
}

std::vector<std::string> failures_of(const std::vector<OutputVerdict>& outputs) {
  std::vector<std::string> failures;
  for (const OutputVerdict& output : outputs) {
    for (const std::string& failure : output.failures) {
      failures.push_back(formatted("output {}: {}", quote(output.name), failure));
    }
  }
  return failures;
}

OutputJudge::OutputJudge(const GraphOutput& output, Standard standard, const Thresholds& thresholds,
                         BreakdownOptions breakdown)
    : name_(output.name),
      type_(output.value->type.element),
      standard_(standard),
      thresholds_(thresholds),
      meter_(measured_tolerance(thresholds, standard, type_)),
      breakdown_(for_output(breakdown, output)) {}

void OutputJudge::add(const Datum& reference, const Datum& candidate, const SampleTag& sample) {
  meter_.add(reference, candidate);
  breakdown_.add(reference, candidate, sample);
}

OutputVerdict OutputJudge::verdict() const {
  Fidelity fidelity = meter_.result();
  breakdown_.complete(fidelity);
  const Criteria asked{tolerance_of(thresholds_), thresholds_.min_sqnr, thresholds_.min_agreement};
  const bool applies =
      asked.tolerance || asked.min_sqnr || (asked.min_agreement && fidelity.decisions > 0);
  const Criteria criteria = applies ? asked : eased(default_criteria(standard_, type_), fidelity);
  return {name_, fidelity, failures_of(fidelity, criteria)};
}

}  // namespace ingot
