#include "apps/ingot_run/results.h"

#include "apps/table.h"
#include "apps/verdicts.h"
#include "compare/verdict_json.h"

namespace ingot::cli {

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
  Json object;
  if (outcome.standard) {
    object = {{"passed", outcome.passed()},
              {"standard", to_string(*outcome.standard)},
              {"failures", outcome.failures}};
  }
  Json& outputs = object["outputs"] = Json::array();
  for (const auto& [name, tensor, file, verdict] : outcome.outputs) {
    outputs.push_back({{"name", name}, {"shape", tensor.shape()}, {"file", or_null(file)}});
    if (verdict) outputs.back().update(json_of(*verdict));
  }
  return text_of(object);
}

std::string json_text(const SelfTestOutcome& outcome) {
  Json outputs = Json::array();
  for (const auto& [output, baseline, criteria, fidelity, failures] : outcome.checks) {
    outputs.push_back(json_of({output, fidelity, failures}));
    outputs.back().update(
        {{"against", name_of(baseline)},
         {"atol", criteria.tolerance ? Json(criteria.tolerance->absolute) : Json()},
         {"min_sqnr", or_null(criteria.min_sqnr)},
         {"min_agreement", or_null(criteria.min_agreement)}});
  }
  const InstructionSet& set = outcome.instruction_set;
  return text_of({{"passed", outcome.passed()},
                  {"model_hash", outcome.model_hash},
                  {"instruction_set", {{"onednn", set.onednn}, {"vector", set.vector}}},
                  {"failures", outcome.failures},
                  {"outputs", outputs}});
}

}  // namespace ingot::cli
