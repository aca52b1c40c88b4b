#include "pipeline/quantize/harm.h"

#include "pipeline/quantize/switches.h"

namespace ingot {
namespace {

/// In multiply-adds, for all runs together.
constexpr double kWork = 2e11;
constexpr std::size_t kLeastRuns = 32;
constexpr std::size_t kMostRuns = 128;

std::size_t affordable_runs(const Workload& workload) {
  return std::min(workload.samples_for(kWork, 1), kMostRuns);
}

/// A figure that grows with the square of a small error. Nothing for an output that only jumps.
std::optional<double> smooth_noise(const Fidelity& fidelity) {
  if (!fidelity.mismatch.empty() || fidelity.nan_mismatches + fidelity.infinity_mismatches > 0)
    return 1;
  if (!fidelity.spread || fidelity.is_listed) return std::nullopt;
  // A saturated probability hides the error of its logits.
  if (fidelity.classes && fidelity.classes->are_probabilities)
    return std::pow(fidelity.classes->lead_error, 2);
  return std::pow(10, -telling_sqnr(fidelity) / 10);
}

/// For each output, its noise over the sum of the own errors that caused it.
using Gains = std::vector<std::optional<double>>;

Gains measure_gains(Runner& runner, Switchboard& board, std::span<const std::size_t> layers,
                    const Exam& exam, Judge judge, std::size_t first_sample, std::size_t samples) {
  board.let_through(layers);
  runner.restart();
  double own = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    const std::size_t position = (first_sample + i) % exam.size();
    const Sample sample = exam.read(position);
    // A run that fails counts as one without outputs.
    std::vector<Datum> outputs(exam.outputs[position].size());
    try {
      outputs = runner.run(sample);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Invalid) throw;
    }
    judge.add(exam.outputs[position], outputs, {sample.name, sample.rows});
    own += board.end_run() / static_cast<double>(samples);
  }
  Gains gains;
  for (const OutputVerdict& output : judge.verdicts()) {
    const std::optional<double> noise = smooth_noise(output.fidelity);
    gains.push_back(noise && own > 0 ? std::optional(*noise / own) : std::nullopt);
  }
  return gains;
}

/// The middle one of those that were measured, for the groups that no run reached.
double usual_gain(const std::vector<Gains>& all, std::size_t output) {
  std::vector<double> known;
  for (const Gains& gains : all) {
    if (gains[output]) known.push_back(*gains[output]);
  }
  std::ranges::sort(known);
  return known.empty() ? 1 : known[known.size() / 2];
}

/// The held-out sample on which this output is worst.
Exam worst_held_out(const Exam& exam, const Scores& scores, std::size_t output) {
  const std::int64_t row = scores.outputs[output].verdict.fidelity.spread->worst_sample->index;
  const std::size_t position =
      std::min<std::size_t>(row * exam.size() / scores.rows, exam.size() - 1);
  return {[sample = exam.read(position)](std::size_t) { return sample; }, {exam.outputs[position]}};
}

}  // namespace

std::optional<std::size_t> output_with_odd_sample(const Trial& trial) {
  constexpr double kOdd = 4;
  for (std::size_t i = 0; i < trial.held_out.outputs.size(); ++i) {
    const OutputScore& output = trial.held_out.outputs[i];
    const auto& spread = output.verdict.fidelity.spread;
    if (spread && spread->worst_sample && output.noise() > kOdd * trial.fitted.outputs[i].noise())
      return i;
  }
  return std::nullopt;
}

void add_harms(std::vector<LayerHarm>& harms, const std::vector<LayerHarm>& more) {
  for (const LayerHarm& other : more) {
    LayerHarm& harm = *std::ranges::lower_bound(harms, other.layer, {}, &LayerHarm::layer);
    std::ranges::transform(harm.noise, other.noise, harm.noise.begin(), std::plus());
  }
}

bool is_quick_to_rank(const QuantizationPlan& plan, const Workload& workload) {
  return affordable_runs(workload) >= std::min(plan.quantized_layers(), kMostRuns);
}

std::vector<LayerHarm> measure_harm(const Candidates& candidates, const QuantizationPlan& plan,
                                    const Exams& exams, const Trial& trial) {
  constexpr std::string_view kActivity = "ranking layers";
  std::vector<std::size_t> layers;
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    if (plan.layers[i].is_quantized()) layers.push_back(i);
  }
  const std::size_t runs = std::max(affordable_runs(exams.workload), kLeastRuns);
  const std::size_t groups = std::min(layers.size(), runs);
  const auto odd = candidates.is_stream() ? std::nullopt : output_with_odd_sample(trial);
  const Exam exam = odd ? worst_held_out(exams.held_out, trial.held_out, *odd) : exams.fitted;
  const std::size_t samples = std::min(runs / groups, exam.size());
  const auto group_at = [&](std::size_t group) {
    const std::size_t first = group * layers.size() / groups;
    return std::span(layers).subspan(first, ((group + 1) * layers.size() / groups) - first);
  };
  candidates.context().progress(kActivity, 0, groups);
  Switchboard board(plan.layers.size());
  Runner runner =
      candidates.runner_for(board.compile(candidates.planned(), plan, candidates.passes()));
  std::vector<Gains> gains;
  for (std::size_t group = 0; group < groups; ++group) {
    gains.push_back(measure_gains(runner, board, group_at(group), exam, exams.judge,
                                  candidates.is_stream() ? 0 : group * samples, samples));
    candidates.context().progress(kActivity, group + 1, groups);
  }

  const Scores& scores = trial.telling();
  std::vector<LayerHarm> harms;
  for (const std::size_t layer : layers) harms.push_back({layer});
  for (std::size_t output = 0; output < scores.outputs.size(); ++output) {
    const double usual = usual_gain(gains, output);
    double total = 0;
    auto harm = harms.begin();
    for (std::size_t group = 0; group < groups; ++group) {
      for (const std::size_t layer : group_at(group))
        total += (harm++)->noise.emplace_back(gains[group][output].value_or(usual) *
                                              board.own_noise(layer));
    }
    for (LayerHarm& it : harms)
      it.noise[output] *= total > 0 ? scores.outputs[output].noise() / total : 0;
  }
  return harms;
}

}  // namespace ingot
