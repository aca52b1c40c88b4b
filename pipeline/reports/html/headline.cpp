#include "pipeline/reports/html/headline.h"

#include "base/figures.h"
#include "compare/figures.h"
#include "pipeline/quantize/advice.h"

namespace ingot {
namespace {

Headline about(std::string command, const std::filesystem::path& original,
               const std::filesystem::path& model) {
  return {std::move(command), model.filename(), original.filename()};
}

void conclude(Headline& headline, Outcome outcome, std::string badge, std::string_view predicate) {
  headline.outcome = outcome;
  headline.badge = std::move(badge);
  headline.title = formatted("{} {}", headline.model_file, predicate);
}

void add_blame(Headline& headline, const std::optional<Blame>& blame) {
  if (!blame || headline.outcome != Outcome::Failed) return;
  std::ranges::copy(blame->findings, std::back_inserter(headline.findings));
}

void add_sizes(Headline& headline, const std::optional<ModelSize>& before, const ModelSize& after) {
  HeadlineTile size{"Size", bytes_text(after.bytes)};
  HeadlineTile nodes{"Nodes", std::to_string(after.nodes)};
  if (before) {
    const auto ratio = [](double part, double whole) { return part / std::max(whole, 1.0); };
    size.share = ratio(after.bytes, before->bytes);
    size.remark = formatted("{:.0f}% of {}", 100 * *size.share, bytes_text(before->bytes));
    nodes.share = ratio(after.nodes, before->nodes);
    nodes.remark = formatted("from {}", before->nodes);
  }
  headline.tiles.insert(headline.tiles.end(), {size, nodes});
}

void add_lowest_sqnr(Headline& headline) {
  std::vector<OutputVerdict> verdicts;
  for (const JudgedOutput& output : headline.outputs) verdicts.push_back(output.verdict);
  const OutputVerdict* worst = worst_of(verdicts);
  if (worst == nullptr) return;
  headline.tiles.push_back({headline.outputs.size() > 1 ? "Lowest SQNR" : "SQNR",
                            sqnr_text(worst->fidelity.sqnr_db), worst->name});
}

void add_accuracy(Headline& headline, const Accuracy& accuracy) {
  const auto [low, high] = accuracy.difference_interval();
  headline.tiles.push_back({"Top-1 accuracy", percent(accuracy.candidate),
                            formatted("from {}; {:+.1f} to {:+.1f} points with 95% confidence",
                                      percent(accuracy.original), 100 * low, 100 * high)});
}

JudgedOutput judge(const OutputScore& score, const QuantizeResult& result) {
  if (!result.meets_budget && !result.budget.failures(score).empty()) {
    return {score.verdict, Outcome::Failed, "missed"};
  }
  if (!score.verdict.failures.empty() && !result.budget.replaces_standard(score))
    return {score.verdict, Outcome::Warning, "poor"};
  return {score.verdict, Outcome::Passed, "ok"};
}

std::string bounds_text(const Thresholds& given, Standard standard) {
  const std::vector<std::string> flags = given.flags();
  return flags.empty() ? formatted("the {} standard", standard) : join(flags, " ");
}

}  // namespace

Headline headline_of(const OptimizeRequest& request, const OptimizeOutcome& result) {
  Headline headline = about("optimize", request.model, request.output);
  const CheckResult& check = result.check;
  const std::string& original = headline.original_file;
  if (check.status == CheckStatus::Passed) {
    conclude(headline, Outcome::Passed, "passed", "matches " + original);
    headline.basis = formatted("Compared on {}.", counted(check.samples, "sample"));
  } else if (check.status == CheckStatus::Failed) {
    conclude(headline, Outcome::Failed, "failed", "differs from " + original);
    headline.basis = "It was not written. This page shows what it would have been.";
  } else {
    conclude(headline, Outcome::Warning, "unchecked", "was written without a check");
    headline.basis = "Compare it with the original by running ingot verify.";
  }
  headline.findings = check.findings;
  add_blame(headline, result.blame);
  headline.passes = result.passes;
  add_sizes(headline, result.before, result.after);
  return headline;
}

Headline headline_of(const QuantizeRequest& request, const QuantizeResult& result) {
  Headline headline = about("quantize", request.model, request.output);
  headline.basis = basis_of(result);
  headline.findings = result.optimize ? result.warnings : result.failures;
  if (!result.meets_budget) {
    conclude(headline, Outcome::Failed, "failed", "cannot meet its budget");
    headline.basis += " Nothing was written. This page shows the model that the search began with.";
  } else if (!result.optimize) {
    conclude(headline, Outcome::Failed, "failed", "fails when it is read back");
    headline.basis += " Nothing was written. This page shows what it would have been.";
  } else if (!result.warnings.empty()) {
    conclude(headline, Outcome::Warning, "warning", "was written, but needs a look");
  } else if (!result.budget.empty()) {
    conclude(headline, Outcome::Passed, "passed", "meets its budget");
  } else if (result.compared_on >= ComparedOn::Calibration) {
    conclude(headline, Outcome::Passed, "passed", "is close to " + headline.original_file);
  } else {
    conclude(headline, Outcome::Warning, "unchecked", "was not compared on real samples");
  }

  for (const OutputScore& score : result.scores.outputs) {
    headline.outputs.push_back(judge(score, result));
  }
  add_lowest_sqnr(headline);
  for (const OutputScore& score : result.scores.outputs) {
    if (score.accuracy) add_accuracy(headline, *score.accuracy);
  }
  if (result.metric) {
    headline.tiles.push_back({"Your metric", formatted("{:.4g}", result.metric->candidate),
                              formatted("from {:.4g}", result.metric->original)});
  }
  if (result.optimize) {
    headline.passes = result.optimize->passes;
    add_sizes(headline, result.optimize->before, result.optimize->after);
  }
  const QuantizationPlan& plan = result.plan;
  const double share = result.options.has_sixteen_bits() ? plan.fast_share() : plan.int8_share();
  headline.tiles.push_back({"Multiply-adds in " + result.options.precision(), percent(share),
                            formatted("{} of {} quantized", plan.quantized_layers(),
                                      counted(plan.layers.size(), "layer")),
                            share});
  return headline;
}

Headline headline_of(const VerifyRequest& request, const VerifyOutcome& result,
                     const std::optional<ModelSize>& original, const ModelSize& model) {
  Headline headline = about("verify", request.original, request.model);
  const std::string reference = original ? headline.original_file : "the stored outputs";
  const bool is_int8 = result.standard == Standard::Int8 || result.standard == Standard::Int4;
  if (result.passed()) {
    conclude(headline, Outcome::Passed, "passed",
             (is_int8 ? "is close to " : "matches ") + reference);
  } else {
    conclude(headline, Outcome::Failed, "failed", "differs from " + reference);
  }
  headline.basis = "The outputs could not be compared.";
  if (!result.outputs.empty()) {
    headline.basis =
        formatted("Compared on {}{}, and judged by {}.",
                  counted(result.samples, result.generated ? "generated sample" : "sample"),
                  result.generated && is_int8 ? ", which tell little about int8" : "",
                  bounds_text(request.thresholds, result.standard));
  }
  headline.findings = result.all_failures();
  std::vector<std::string> instruction_sets;
  for (const IsaRun& run : result.isa_runs) {
    instruction_sets.push_back(run.instruction_set.onednn);
    if (run.instruction_set.onednn == result.instruction_set.onednn) continue;
    for (const std::string& failure : run.failures) {
      headline.findings.push_back(formatted("under {}: {}", instruction_sets.back(), failure));
    }
  }
  add_blame(headline, result.diagnosis.blame);
  std::ranges::copy(in_words(result.diagnosis.clipped), std::back_inserter(headline.findings));
  if (!instruction_sets.empty())
    headline.basis += formatted(" Run under {}.", join(instruction_sets));

  for (const OutputVerdict& output : with_one_state(result.outputs)) {
    const bool passed = output.failures.empty();
    headline.outputs.push_back(
        {output, passed ? Outcome::Passed : Outcome::Failed, passed ? "ok" : "failed"});
  }
  add_lowest_sqnr(headline);
  if (result.accuracy) add_accuracy(headline, *result.accuracy);
  add_sizes(headline, original, model);
  return headline;
}

}  // namespace ingot
