#include "pipeline/quantize/search.h"

#include "pipeline/quantize/advice.h"
#include "pipeline/quantize/fallback.h"
#include "pipeline/quantize/tune.h"

namespace ingot {
namespace {

/// For ranking all layers, with a budget and without.
constexpr double kBudgetRankingWork = 4e12;
constexpr double kRankingWork = 1e12;
constexpr double kLeastRankedRows = 4;

/// Of the layers that are quantized now. The first call measures them.
std::vector<LayerHarm> current_harms(Choice& choice, const Search& search) {
  const QuantizationPlan& plan = choice.plan;
  if (choice.harms.empty()) {
    const double work = search.budget.empty() ? kRankingWork : kBudgetRankingWork;
    const std::size_t samples = search.exams.workload.samples_for(
        work / static_cast<double>(plan.quantized_layers()), kLeastRankedRows);
    choice.harms = measure_harm(search.candidates, plan, search.exams.fitted, samples);
  }
  std::vector<LayerHarm> current = choice.harms;
  std::erase_if(current,
                [&](const LayerHarm& harm) { return !plan.layers[harm.layer].is_quantized(); });
  return current;
}

}  // namespace

Choice with_fallback(Choice choice, const Search& search, bool carries_state) {
  // 1 dB less noise in some output.
  constexpr double kFelt = 0.8;
  // The layers' noises add up only roughly, so the choice is measured and made again.
  constexpr int kRounds = 5;
  const auto score = [&](const QuantizationPlan& plan) {
    Runner runner = search.candidates.build(plan);
    return take_exam(runner, search.exams.fitted);
  };
  const auto is_unfelt = [](const OutputScore& old, const OutputScore& now) {
    return now.noise() > kFelt * old.noise();
  };
  QuantizationPlan& plan = choice.plan;
  if (plan.quantized_layers() < 2) return choice;
  Scores scores = score(plan);
  const double ranking_work = kLeastRankedRows * search.exams.workload.per_row *
                              static_cast<double>(plan.quantized_layers());
  const bool may_rank = ranking_work <= kRankingWork || is_poor(scores);
  const FallbackPolicy policy = fallback_policy(plan, carries_state);
  for (int round = 0; round < kRounds && may_rank && wants_fallback(scores, policy); ++round) {
    const std::vector<std::size_t> layers =
        layers_to_fall_back(plan, scores, current_harms(choice, search), policy);
    if (layers.empty()) break;
    QuantizationPlan tried = with_float(plan, layers, "it causes much of the error");
    Scores after = score(tried);
    if (std::ranges::equal(scores.outputs, after.outputs, is_unfelt)) break;
    plan = std::move(tried);
    scores = std::move(after);
  }
  choice.scores = std::move(scores);
  return choice;
}

Choice within_budget(Choice choice, const Search& search) {
  if (search.budget.empty()) return choice;
  std::optional<QuantizationPlan> met =
      meet_budget(search.budget, choice.plan, search.candidates,
                  {search.exams.fitted, search.exams.held_out, search.metric},
                  [&] { return current_harms(choice, search); });
  choice.meets_budget = met.has_value();
  if (met) choice.plan = std::move(*met);
  choice.scores.reset();
  return choice;
}

Choice tuned(Choice choice, const Search& search) {
  const Exam& exam = search.exams.fitted;
  require(exam.size() > 0, "--tune needs inputs that the model runs on; give --data");
  choice = within_budget(
      {tune_plan(choice.plan, search.candidates, exam.read(0)), {}, choice.harms}, search);
  // More float all but always keeps a budget, and all float does.
  if (!choice.meets_budget) return {all_float(choice.plan, kBudgetReason), {}, choice.harms};
  return choice;
}

Scores scores_of(const Choice& choice, const Search& search) {
  if (choice.scores) return *choice.scores;
  Runner runner = search.candidates.build(choice.plan);
  // A stream's held-out samples go on from the others.
  const Scores fitted = take_exam(runner, search.exams.fitted);
  return search.exams.held_out.size() > 0 ? take_exam(runner, search.exams.held_out) : fitted;
}

}  // namespace ingot
