#include "apps/ingot_run/results.h"

#include "apps/table.h"
#include "apps/verdicts.h"

namespace ingot::cli {
namespace {

/// Keys, each with its value as JSON.
using Members = std::vector<std::pair<std::string_view, std::string>>;

std::string json_object(const Members& members) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : members) parts.push_back(json_string(key) + ": " + value);
  return "{" + join(parts) + "}";
}

std::string json_array(const std::vector<std::string>& items) { return "[" + join(items) + "]"; }

std::string json_strings(std::vector<std::string> texts) {
  std::ranges::transform(texts, texts.begin(), json_string);
  return json_array(texts);
}

std::string json_number(std::optional<double> number) {
  return number && std::isfinite(*number) ? formatted("{}", *number) : "null";
}

void add_verdict(Members& members, const Fidelity& fidelity,
                 const std::vector<std::string>& failures) {
  const auto measured = [&](double figure) {
    return json_number(fidelity.finite > 0 ? std::optional(figure) : std::nullopt);
  };
  members.insert(members.end(),
                 {{"passed", formatted("{}", failures.empty())},
                  {"max_abs_error", measured(fidelity.max_abs_error)},
                  {"sqnr_db", measured(fidelity.sqnr_db)},
                  {"cosine", measured(fidelity.cosine)},
                  {"top1_agreement", json_number(fidelity.agreement())},
                  {"nan_mismatches", std::to_string(fidelity.nan_mismatches)},
                  {"infinity_mismatches", std::to_string(fidelity.infinity_mismatches)},
                  {"failures", json_strings(failures)}});
}

std::optional<double> absolute_tolerance(const Criteria& criteria) {
  return criteria.tolerance ? std::optional(criteria.tolerance->absolute) : std::nullopt;
}

}  // namespace

std::string summary(const RunOutcome& outcome) {
  Table files({"output", "type", "file"});
  std::vector<OutputVerdict> verdicts;
  for (const auto& [name, tensor, file, verdict] : outcome.outputs) {
    if (file) files.add({name, to_string(tensor), *file});
    if (verdict) verdicts.push_back(*verdict);
  }
  if (!outcome.standard) return text_unless_empty(files);
  return paragraphs(
      {text_unless_empty(files), verdicts_text(verdicts),
       formatted("{}{} {}\n", lines_of(outcome.failures), outcome.passed() ? "PASSED" : "FAILED",
                 bounds_text(*outcome.standard, outcome.thresholds))});
}

std::string summary(const SelfTestOutcome& outcome) {
  Table table({"output", "against", ">max error", ">SQNR", ">least SQNR", ""});
  for (const auto& [output, baseline, criteria, fidelity, failures] : outcome.checks) {
    const bool is_measured = fidelity.finite > 0;
    table.add({output, name_of(baseline),
               is_measured ? formatted("{:.3g}", fidelity.max_abs_error) : "-",
               is_measured ? sqnr_text(fidelity.sqnr_db) : "-",
               criteria.min_sqnr ? sqnr_text(*criteria.min_sqnr) : "-",
               failures.empty() ? "ok" : "FAILED"});
  }
  return paragraphs({text_unless_empty(table),
                     formatted("{}{} on {}, against the ONNX model with the hash {}\n",
                               lines_of(outcome.failures), outcome.passed() ? "PASSED" : "FAILED",
                               outcome.instruction_set.onednn, printable(outcome.model_hash))});
}

std::string json_text(const RunOutcome& outcome) {
  std::vector<std::string> outputs;
  for (const auto& [name, tensor, file, verdict] : outcome.outputs) {
    Members members{{"name", json_string(name)},
                    {"shape", to_string(tensor.shape())},
                    {"file", file ? json_string(*file) : "null"}};
    if (verdict) add_verdict(members, verdict->fidelity, verdict->failures);
    outputs.push_back(json_object(members));
  }
  Members members{{"outputs", json_array(outputs)}};
  if (outcome.standard) {
    members.insert(members.begin(), {{"passed", formatted("{}", outcome.passed())},
                                     {"standard", json_string(to_string(*outcome.standard))},
                                     {"failures", json_strings(outcome.failures)}});
  }
  return json_object(members);
}

std::string json_text(const SelfTestOutcome& outcome) {
  std::vector<std::string> outputs;
  for (const auto& [output, baseline, criteria, fidelity, failures] : outcome.checks) {
    Members members{{"name", json_string(output)},
                    {"against", json_string(name_of(baseline))},
                    {"atol", json_number(absolute_tolerance(criteria))},
                    {"min_sqnr", json_number(criteria.min_sqnr)},
                    {"min_agreement", json_number(criteria.min_agreement)}};
    add_verdict(members, fidelity, failures);
    outputs.push_back(json_object(members));
  }
  const InstructionSet& set = outcome.instruction_set;
  return json_object({{"passed", formatted("{}", outcome.passed())},
                      {"model_hash", json_string(outcome.model_hash)},
                      {"instruction_set", json_object({{"onednn", json_string(set.onednn)},
                                                       {"vector", json_string(set.vector)}})},
                      {"failures", json_strings(outcome.failures)},
                      {"outputs", json_array(outputs)}});
}

}  // namespace ingot::cli
