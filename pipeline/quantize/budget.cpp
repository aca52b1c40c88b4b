#include "pipeline/quantize/budget.h"

#include <cmath>

namespace ingot {
namespace {

void check_limits(const OutputLimits& limits, std::string_view flag, double least, double most,
                  std::string_view form, const Graph& graph) {
  const auto check_value = [&](double value) {
    require(value >= least && value <= most, "{} must be {}", flag, form);
  };
  if (limits.all) check_value(*limits.all);
  std::vector<std::string> names;
  for (const GraphOutput& output : graph.outputs()) names.push_back(quote(output.name));
  for (const auto& [name, value] : limits.by_output) {
    check_value(value);
    require(std::ranges::count(graph.outputs(), name, &GraphOutput::name) > 0,
            "{} names {}, which is no output; the model has {}", flag, quote(name), join(names));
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

class BudgetSearch {
 public:
  BudgetSearch(const Budget& budget, const QuantizationPlan& plan, const Candidates& candidates,
               const BudgetExams& exams, bool margin)
      : budget_(budget), plan_(plan), candidates_(candidates), exams_(exams), margin_(margin) {}

  bool holds_with(const std::vector<std::size_t>& in_float) {
    constexpr std::size_t kUsualTrials = 20;
    candidates_.context().progress("meeting the budget", std::min(trials_++, kUsualTrials - 1),
                                   kUsualTrials);
    const QuantizationPlan plan = with_float(plan_, in_float, kBudgetReason);
    return (!budget_.limits_outputs() || outputs_hold(plan)) &&
           (!budget_.metric.max_drop ||
            !metric_failure(budget_.metric, exams_.metric->scores(plan)));
  }

  /// The layers to return, given that returning none is not enough.
  std::optional<std::vector<std::size_t>> search(std::vector<LayerHarm> harms,
                                                 const std::vector<double>& weights) {
    rank_by_harm(harms, weights);
    // The last one to stay has the best chance if it is the most harmless.
    const auto harm_of = [&](const LayerHarm& harm) { return weighted_harm(harm, weights); };
    if (!holds_with(first(harms, harms.size() - 1))) {
      const auto mildest = std::ranges::min_element(harms, {}, harm_of);
      std::rotate(mildest, std::next(mildest), harms.end());
      if (!holds_with(first(harms, harms.size() - 1))) return std::nullopt;
    }
    std::size_t failing = 0;
    std::size_t passing = harms.size() - 1;
    while (passing - failing > 1) {
      const std::size_t middle = (failing + passing) / 2;
      (holds_with(first(harms, middle)) ? passing : failing) = middle;
    }
    // The layer that tipped the balance may have made some earlier ones needless.
    harms.resize(passing);
    std::ranges::stable_sort(harms, {}, harm_of);
    std::vector<std::size_t> layers = without_needless(first(harms, passing));
    if (budget_.metric.max_drop && weights.size() > 1) take_back_unread(harms, layers);
    return layers;
  }

 private:
  bool outputs_hold(const QuantizationPlan& plan) const {
    Runner runner = candidates_.build(plan);
    const auto passes = [&](const Exam& exam) {
      return std::ranges::all_of(take_exam(runner, exam).outputs, [&](const OutputScore& output) {
        return budget_.failures(output, margin_).empty();
      });
    };
    return passes(exams_.calibration) && passes(exams_.held_out);
  }

  static std::vector<std::size_t> first(const std::vector<LayerHarm>& harms, std::size_t count) {
    std::vector<std::size_t> layers;
    for (std::size_t i = 0; i < count; ++i) layers.push_back(harms[i].layer);
    return layers;
  }

  /// Takes back the mildest, which come first, in strides that halve at each failure.
  std::vector<std::size_t> without_needless(std::vector<std::size_t> layers) {
    for (std::size_t stride = std::max<std::size_t>(layers.size() / 4, 1); stride > 0;) {
      if (stride < layers.size() &&
          holds_with({layers.begin() + std::ptrdiff_t(stride), layers.end()})) {
        layers.erase(layers.begin(), layers.begin() + std::ptrdiff_t(stride));
      } else {
        stride /= 2;
      }
    }
    return layers;
  }

  /// A metric may ignore an output, however noisy. So the layers that harm one output most are
  /// tried in int8 again, together.
  void take_back_unread(const std::vector<LayerHarm>& harms, std::vector<std::size_t>& layers) {
    std::map<std::ptrdiff_t, std::set<std::size_t>> by_output;
    for (const LayerHarm& harm : harms) {
      by_output[std::ranges::max_element(harm.noise) - harm.noise.begin()].insert(harm.layer);
    }
    for (const auto& [output, group] : by_output) {
      std::vector<std::size_t> rest = layers;
      const auto taken = std::erase_if(rest, [&](std::size_t i) { return group.contains(i); });
      if (taken > 0 && !rest.empty() && holds_with(rest)) layers = std::move(rest);
    }
  }

  const Budget& budget_;
  const QuantizationPlan& plan_;
  const Candidates& candidates_;
  const BudgetExams& exams_;
  bool margin_;
  std::size_t trials_ = 0;
};

/// Noise counts by how much of an output's allowance it takes. Where only decisions or a metric
/// are limited, the allowance is unknown, and is taken to be all the noise there is.
std::vector<double> output_weights(const Budget& budget, const Scores& scores,
                                   const std::vector<double>& total) {
  std::vector<double> weights;
  for (std::size_t i = 0; i < total.size(); ++i) {
    const OutputScore& output = scores.outputs[i];
    const std::string& name = output.verdict.name;
    const bool limits_decisions =
        (budget.min_agreement.of(name) && output.verdict.fidelity.agreement()) ||
        (budget.max_drop.of(name) && output.accuracy) || budget.metric.max_drop;
    const std::optional<double> decibels = budget.min_sqnr.of(name);
    weights.push_back((decibels ? std::pow(10, *decibels / 10) : 0) +
                      (limits_decisions ? 1 / total[i] : 0));
  }
  return weights;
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

std::vector<std::string> Budget::failures(const OutputScore& output, bool margin) const {
  // Counts that are equal to a limit must not miss it by rounding.
  constexpr double kRounding = 1e-9;
  const std::string& name = output.verdict.name;
  const Fidelity& fidelity = output.verdict.fidelity;
  const std::optional<double> decibels = min_sqnr.of(name);
  const auto agreement = fidelity.agreement() ? min_agreement.of(name) : std::nullopt;
  const auto drop = output.accuracy ? max_drop.of(name) : std::nullopt;
  if (!decibels && !agreement && !drop) return {};

  Criteria criteria{.min_sqnr = decibels, .min_agreement = agreement};
  if (decibels && margin) *criteria.min_sqnr += 10 * std::log10(1 + output.noise_error);
  std::vector<std::string> failures = failures_of(fidelity, criteria);
  const double lost = drop ? 100 * (output.accuracy->original - output.accuracy->candidate) : 0;
  if (drop && lost > *drop + kRounding) {
    failures.push_back(formatted("accuracy drops by {:.1f} points, more than {:g}", lost, *drop));
  }
  return failures;
}

std::optional<QuantizationPlan> meet_budget(const Budget& budget, const QuantizationPlan& plan,
                                            const Candidates& candidates, const BudgetExams& exams,
                                            const std::function<std::vector<LayerHarm>()>& harms) {
  if (plan.quantized_layers() == 0) return std::nullopt;
  Runner runner = candidates.build(plan);
  const Scores scores = take_exam(runner, exams.calibration, 1);
  budget.check(scores);
  std::optional<std::vector<std::size_t>> in_float;
  for (const bool margin : {true, false}) {
    BudgetSearch search(budget, plan, candidates, exams, margin);
    if (search.holds_with({})) {
      in_float.emplace();
    } else if (plan.quantized_layers() > 1) {
      const std::vector<LayerHarm> measured = harms();
      in_float = search.search(measured, output_weights(budget, scores, total_noise(measured)));
    }
    if (in_float) break;
  }
  candidates.context().progress("meeting the budget", 1, 1);
  return in_float ? std::optional(with_float(plan, *in_float, kBudgetReason)) : std::nullopt;
}

}  // namespace ingot
