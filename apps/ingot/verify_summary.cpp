#include "apps/ingot/summaries.h"
#include "apps/table.h"
#include "apps/verdicts.h"

namespace ingot::cli {
namespace {

/// Those whose shapes varied.
std::string generated_table(const std::vector<GeneratedInput>& inputs) {
  Table table({"generated input", "shapes"});
  for (const auto& [name, shapes] : inputs) {
    std::vector<std::string> texts;
    for (const Extents& shape : shapes) texts.push_back(to_string(shape));
    if (shapes.size() > 1) table.add({name, join(texts, " ")});
  }
  return text_unless_empty(table);
}

std::string isa_table(const std::vector<IsaRun>& runs) {
  Table table({"oneDNN", "Ingot's kernels", ">lowest SQNR", ""});
  for (const auto& [set, sqnr_db, failures] : runs) {
    table.add({set.onednn, set.vector, sqnr_db ? sqnr_text(*sqnr_db) : "-",
               failures.empty() ? "ok" : "FAILED"});
  }
  return text_unless_empty(table);
}

/// Where this process's own run failed, the others' failures would only repeat it.
std::vector<std::string> failures_to_show(const VerifyResult& result) {
  std::vector<std::string> shown = result.all_failures();
  if (!shown.empty()) return shown;
  for (const IsaRun& run : result.isa_runs) {
    for (const std::string& failure : run.failures) {
      shown.push_back(
          formatted("with ONEDNN_MAX_CPU_ISA={}: {}", run.instruction_set.onednn, failure));
    }
  }
  return shown;
}

}  // namespace

std::string accuracy_text(const Accuracy& accuracy, std::size_t outputs) {
  const auto [low, high] = accuracy.difference_interval();
  return formatted(
      "top-1 accuracy{}: original {}, model {} ({:+.1f} points)\n"
      "  {} lost, {} gained; with 95% confidence the difference is {:+.1f} to {:+.1f} points\n",
      outputs > 1 ? " of " + quote(accuracy.output) : "", percent(accuracy.original),
      percent(accuracy.candidate), 100 * (accuracy.candidate - accuracy.original),
      counted(accuracy.lost, "sample"), accuracy.gained, 100 * low, 100 * high);
}

std::string summary(const VerifyOutcome& result) {
  std::string verdict =
      lines_of(failures_to_show(result)) + (result.passed() ? "PASSED" : "FAILED");
  if (!result.outputs.empty()) {
    verdict += formatted(" on {}, {}",
                         counted(result.samples, result.generated ? "generated sample" : "sample"),
                         bounds_text(result.standard, result.thresholds));
  }
  return paragraphs({generated_table(result.generated_inputs), verdicts_text(result.outputs),
                     result.accuracy ? accuracy_text(*result.accuracy, result.outputs.size()) : "",
                     lines_of(in_words(result.diagnosis.clipped)), isa_table(result.isa_runs),
                     diagnosis_text(result.diagnosis), verdict + "\n"});
}

}  // namespace ingot::cli
