#include "pipeline/quantize/search.h"

#include "pipeline/quantize/ladder.h"

namespace ingot {
namespace {

constexpr std::string_view kActivity = "choosing layers for int16";
constexpr const char* kHarmReason = "it causes much of the error";

/// An output with this much more noise than is wished for, at 25 dB, is poor.
constexpr double kUrgentWish = 3;

/// A plan that was tried, as the steps that lead to it.
struct Attempt {
  std::vector<Climb> steps;
  Trial trial;
  std::vector<double> excess;

  bool holds() const {
    return std::ranges::all_of(excess, [](double it) { return it <= 1; });
  }
};

class Climber {
 public:
  Climber(const QuantizationPlan& plan, const Aim& aim, const Search& search)
      : plan_(plan), aim_(aim), search_(search) {}

  QuantizationPlan plan_after(const std::vector<Climb>& steps) const {
    return climbed(plan_, steps, aim_.budget.empty() ? kHarmReason : kBudgetReason);
  }

  Attempt judged(std::vector<Climb> steps, Trial trial) const {
    Attempt attempt{std::move(steps), std::move(trial)};
    attempt.excess = aim_.excess(attempt.trial);
    const Metric& metric = aim_.budget.metric;
    if (!metric.max_drop) return attempt;
    // Which outputs a metric reads is unknown, and it may take minutes.
    const bool is_missed =
        attempt.holds() &&
        metric_failure(metric, search_.metric->scores(plan_after(attempt.steps)));
    for (double& excess : attempt.excess) excess = std::max(excess, is_missed ? 2 : 0.5);
    return attempt;
  }

  Attempt attempt(std::vector<Climb> steps) {
    constexpr std::size_t kUsualAttempts = 10;
    search_.candidates.context().progress(kActivity, std::min(attempts_++, kUsualAttempts - 1),
                                          kUsualAttempts);
    Trial trial = try_plan(plan_after(steps), search_);
    return judged(std::move(steps), std::move(trial));
  }

  /// A short start of the ladder that holds, but for its last step. The layers' noises add up only
  /// roughly, so each attempt corrects the prediction.
  std::optional<Attempt> climb(const std::vector<Climb>& ladder, Attempt last) {
    constexpr std::size_t kPredictions = 2;
    constexpr double kAmpleExcess = 0.5;
    const std::size_t enough = aim_.budget.empty() ? 3 : 7;
    std::vector<double> costs{0};
    for (const Climb& step : ladder) costs.push_back(costs.back() + step.cost);
    const auto count_for = [&](double cost) -> std::size_t {
      return std::ranges::lower_bound(costs, cost) - costs.begin();
    };
    std::size_t failing = 0;
    std::size_t holding = ladder.size();
    std::optional<Attempt> best;
    for (std::size_t round = 0; holding - failing > 1; ++round) {
      std::size_t count = 0;
      while (count < ladder.size() && !is_predicted_to_hold(last, std::span(ladder).first(count)))
        ++count;
      const double saving =
          costs[holding] - costs[last.holds() ? std::max(count, failing) : failing];
      const bool overshoots = best && !aim_.budget.empty() && round < enough &&
                              std::ranges::max(best->excess) < kAmpleExcess;
      if (best && !overshoots && saving < (round >= enough ? kFairCost : kSlightCost)) break;
      if (!best && round > 0) {
        // A prediction has failed, so each further one spends twice as much at the least.
        count = std::max(count, count_for(2 * costs[failing]));
      } else if (best && (count <= failing || count >= holding || round > kPredictions)) {
        count = count_for((costs[failing] + costs[holding]) / 2);
      }
      count = std::clamp(count, failing + 1, holding - 1);
      last = attempt({ladder.begin(), ladder.begin() + static_cast<std::ptrdiff_t>(count)});
      (last.holds() ? holding : failing) = count;
      if (last.holds()) best = last;
      if (!last.holds() && output_with_odd_sample(last.trial)) odd_failure_ = last;
    }
    return best;
  }

  /// An odd sample may show only once the usual noise is gone. If one did, this adds its harms and
  /// climbs again from `start`.
  Attempt with_odd_sample(Attempt best, const Attempt& start, std::vector<LayerHarm>& harms) {
    if (!odd_failure_ || search_.candidates.is_stream()) return best;
    add_harms(harms, measure_harm(search_.candidates, plan_after(odd_failure_->steps),
                                  search_.exams, odd_failure_->trial));
    std::optional<Attempt> other = climb(ladder_for(plan_, harms, start.excess), start);
    return other && cost_of(other->steps) < cost_of(best.steps) ? std::move(*other) : best;
  }

  /// A large layer that came last may have made earlier ones needless.
  Attempt without_needless(Attempt best) {
    std::vector<Climb> steps = best.steps;
    for (std::size_t i = steps.size() - 1; i-- > 0;) {
      std::vector<Climb> fewer = steps;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      if (is_predicted_to_hold(best, fewer)) steps = std::move(fewer);
    }
    take_if_better(best, std::move(steps));
    // A metric may ignore an output, however noisy.
    const std::size_t outputs = aim_.budget.metric.max_drop ? best.excess.size() : 0;
    for (std::size_t output = 0; outputs > 1 && output < outputs; ++output) {
      steps = best.steps;
      std::erase_if(steps, [&](const Climb& step) {
        return step.relief[output] == std::ranges::max(step.relief);
      });
      if (!steps.empty()) take_if_better(best, std::move(steps));
    }
    return best;
  }

  /// Adds the steps that take much noise from an output for little, until it has 30 dB. Above that,
  /// quantization seldom changes a decision that was not a near tie.
  Attempt with_bargains(Attempt best, const std::vector<LayerHarm>& harms) {
    constexpr double kBargain = 4;
    // int16 costs so little that most layers would qualify, which only a poor output repays.
    constexpr double kChoiceBargain = 12;
    constexpr double kLeastRelief = 0.01;
    // Half a decibel less noise.
    constexpr double kFelt = 0.9;
    const std::vector<double> wishes = wishes_of(best.trial);
    std::vector<Climb> steps = best.steps;
    for (const Climb& step : ladder_for(plan_, harms, wishes)) {
      const std::vector<double> left = predicted_excess(wishes, best.steps, steps);
      const auto is_taken = [&](const Climb& it) { return it.layer == step.layer; };
      for (std::size_t i = 0; i < left.size() && std::ranges::none_of(steps, is_taken); ++i) {
        const double bargain = step.to_float || left[i] > kUrgentWish ? kBargain : kChoiceBargain;
        if (left[i] > 1 && step.relief[i] >= std::max(kLeastRelief, bargain * step.cost))
          steps.push_back(step);
      }
    }
    if (steps.size() == best.steps.size()) return best;
    Attempt tried = attempt(std::move(steps));
    const bool is_unfelt = std::ranges::equal(
        wishes, wishes_of(tried.trial),
        [](double before, double after) { return before <= 1 || after > kFelt * before; });
    return tried.holds() && !is_unfelt ? tried : best;
  }

  /// Each output's noise over that of 30 dB, or 0 if that is not for `quantize` to choose.
  std::vector<double> wishes_of(const Trial& trial) const {
    constexpr double kGoodNoise = 1e-3;
    std::vector<double> wishes;
    for (std::size_t i = 0; i < trial.fitted.outputs.size(); ++i) {
      const OutputScore& output = trial.telling().outputs[i];
      // One rare sample can decide the figure of the few that are held out.
      const double noise =
          ((trial.fitted.outputs[i].noise() * static_cast<double>(trial.fitted.rows)) +
           (output.noise() * static_cast<double>(trial.telling().rows))) /
          static_cast<double>(std::max<std::int64_t>(trial.fitted.rows + trial.telling().rows, 1));
      const Fidelity& it = output.verdict.fidelity;
      const bool counts = aim_.standard == Standard::Int8 && it.spread &&
                          it.kind != OutputKind::Ignore && it.kind != OutputKind::State &&
                          !aim_.budget.replaces_standard(output);
      wishes.push_back(counts ? noise / kGoodNoise : 0);
    }
    return wishes;
  }

 private:
  /// Savings that are not worth another attempt: at first, and after several.
  static constexpr double kSlightCost = 0.015;
  static constexpr double kFairCost = 0.06;

  static bool is_predicted_to_hold(const Attempt& known, std::span<const Climb> steps) {
    constexpr double kSafe = 0.95;
    return std::ranges::max(predicted_excess(known.excess, known.steps, steps)) <=
           std::max(kSafe, known.holds() ? std::ranges::max(known.excess) : 0);
  }

  void take_if_better(Attempt& best, std::vector<Climb> steps) {
    if (cost_of(best.steps) - cost_of(steps) < kSlightCost) return;
    if (Attempt tried = attempt(std::move(steps)); tried.holds()) best = std::move(tried);
  }

  const QuantizationPlan& plan_;
  const Aim& aim_;
  const Search& search_;
  std::size_t attempts_ = 0;
  std::optional<Attempt> odd_failure_;
};

}  // namespace

Trial try_plan(const QuantizationPlan& plan, const Search& search) {
  const Exams& exams = search.exams;
  if (exams.fitted.size() == 0) return {};
  Runner runner = search.candidates.build(plan);
  try {
    // A stream's held-out samples go on from the others.
    Trial trial{take_exam(runner, exams.fitted, exams.judge)};
    if (exams.held_out.size() > 0) trial.held_out = take_exam(runner, exams.held_out, exams.judge);
    return trial;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    const OutputScore lost{{.fidelity = {.mismatch = error.what()}}};
    return {.fitted = {std::vector(runner.graph().outputs().size(), lost)},
            .error = std::current_exception()};
  }
}

Choice reach_aim(QuantizationPlan plan, const Aim& aim, const Search& search) {
  search.candidates.context().progress("comparing with the original", 0, 1);
  Choice choice{std::move(plan)};
  choice.trial = try_plan(choice.plan, search);
  if (!aim.standard && aim.budget.empty()) return choice;
  if (!choice.trial.error) aim.budget.check(choice.trial.fitted);
  choice.meets_budget = aim.budget.empty() || choice.plan.quantized_layers() > 0;
  if (choice.plan.quantized_layers() == 0) return choice;

  const auto harms = [&]() -> const std::vector<LayerHarm>& {
    if (choice.harms.empty())
      choice.harms = measure_harm(search.candidates, choice.plan, search.exams, choice.trial);
    return choice.harms;
  };
  const auto reach = [&](const Aim& tried) -> std::optional<Choice> {
    Climber climber(choice.plan, tried, search);
    std::optional<Attempt> best = climber.judged({}, choice.trial);
    if (!best->holds()) {
      const Attempt start = std::move(*best);
      best = climber.climb(ladder_for(choice.plan, harms(), start.excess), start);
      if (!best) return std::nullopt;
      best = climber.with_odd_sample(std::move(*best), start, choice.harms);
      best = climber.without_needless(std::move(*best));
    }
    // Ranking a large model takes seconds, which only a poor output repays.
    const bool is_cheap =
        !choice.harms.empty() || is_quick_to_rank(choice.plan, search.exams.workload);
    if (std::ranges::max(climber.wishes_of(best->trial)) > (is_cheap ? 1 : kUrgentWish))
      best = climber.with_bargains(std::move(*best), harms());
    return Choice{climber.plan_after(best->steps), std::move(best->trial), choice.harms};
  };
  std::optional<Choice> reached = reach(aim);
  if (!reached && !aim.budget.empty()) reached = reach({.budget = aim.budget, .has_margin = false});
  search.candidates.context().progress(kActivity, 1, 1);
  if (reached) return std::move(*reached);
  choice.meets_budget = aim.budget.empty();
  if (choice.meets_budget) {
    choice.plan = all_float(std::move(choice.plan), kHarmReason);
    choice.trial = try_plan(choice.plan, search);
  }
  return choice;
}

}  // namespace ingot
