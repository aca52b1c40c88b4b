#include "compare/verdict.h"

namespace ingot {

const OutputVerdict* worst_of(const std::vector<OutputVerdict>& outputs) {
  const auto sqnr = [](const OutputVerdict& output) {
    const Fidelity& it = output.fidelity;
    const bool is_aside = it.kind == OutputKind::Ignore || it.kind == OutputKind::State ||
                          (it.kind == OutputKind::Ranking && !it.spread);
    return it.finite > 0 && !(is_aside && output.failures.empty()) ? it.sqnr_db : HUGE_VAL;
  };
  const auto worst = std::ranges::min_element(outputs, {}, sqnr);
  return worst != outputs.end() && sqnr(*worst) < HUGE_VAL ? &*worst : nullptr;
}

std::optional<Tolerance> Thresholds::tolerance() const {
  if (!rtol && !atol) return std::nullopt;
  return Tolerance{rtol.value_or(kOnnxRelative), atol.value_or(kOnnxAbsolute)};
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

std::vector<std::string> names_of_outputs(const std::vector<OutputVerdict>& outputs) {
  std::vector<std::string> names;
  for (const OutputVerdict& output : outputs) names.push_back(output.name);
  return names;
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

void require_output(const Graph& graph, std::string_view flag, const std::string& name) {
  std::vector<std::string> names;
  for (const GraphOutput& output : graph.outputs()) names.push_back(quote(output.name));
  require(std::ranges::count(graph.outputs(), name, &GraphOutput::name) > 0,
          "{} names {}, which is no output; the model has {}", flag, quote(name), join(names));
}

}  // namespace ingot
