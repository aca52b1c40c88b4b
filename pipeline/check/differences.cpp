#include "pipeline/check/differences.h"

namespace ingot {
namespace {

constexpr unsigned kNoiseTrials = 8;
/// A difference may be about three times as large as the largest that noise caused.
constexpr double kMarginDecibels = 10;

/// What an output's differences add up to.
struct Deviation {
  void add(const Fidelity& fidelity) {
    has_other_form = has_other_form || !fidelity.mismatch.empty();
    elements += fidelity.outside_tolerance;
    non_finite += fidelity.nan_mismatches + fidelity.infinity_mismatches;
    sqnr_db = std::min(sqnr_db, fidelity.sqnr_db);
    if (fidelity.worst_sample) part_db = std::min(part_db, fidelity.worst_sample->sqnr_db);
    if (fidelity.worst_channel) part_db = std::min(part_db, fidelity.worst_channel->sqnr_db);
    if (fidelity.ruined_channel) part_db = std::min(part_db, fidelity.ruined_channel->sqnr_db);
  }

  bool covers(const Fidelity& fidelity) const {
    // Where noise decides the shape, it decides the elements too.
    if (has_other_form) return true;
    Deviation found;
    found.add(fidelity);
    const bool has_ruined_part = fidelity.ruined_sample || fidelity.ruined_channel;
    // How far apart two labels are means nothing.
    const bool is_near =
        !fidelity.spread || (found.sqnr_db >= sqnr_db - kMarginDecibels &&
                             (!has_ruined_part || found.part_db >= part_db - kMarginDecibels));
    return !found.has_other_form && found.non_finite <= non_finite && found.elements <= elements &&
           is_near;
  }

  bool has_other_form = false;
  std::int64_t elements = 0;
  std::int64_t non_finite = 0;
  double sqnr_db = kExactSqnr;
  double part_db = kExactSqnr;
};

std::string in_words(const OutputVerdict& output) {
  const auto& [name, fidelity, failures] = output;
  const bool is_off = fidelity.mismatch.empty() && fidelity.outside_tolerance > 0;
  return formatted(
      "output {}: {}", quote(name),
      is_off ? formatted("off by up to {:.3g}, in {} of {}", fidelity.max_abs_error,
                         fidelity.outside_tolerance, counted(fidelity.elements, "element"))
             : failures.front());
}

}  // namespace

DifferenceFinder::DifferenceFinder(const Graph& graph, int threads,
                                   const std::map<std::string, OutputKind>& kinds)
    : graph_(graph), threads_(threads), judge_(graph, {.kinds = kinds}) {}

std::vector<Difference> DifferenceFinder::find(const Feed& feed, std::span<const Datum> expected,
                                               std::span<const Datum> candidate) {
  const auto verdicts_on = [&](std::span<const Datum> outputs) {
    Judge judge = judge_;
    judge.add(expected, outputs, {.rows = rows_of(graph_, feed)});
    return judge.verdicts();
  };
  const std::vector<OutputVerdict> verdicts = verdicts_on(candidate);
  std::vector<Difference> differences;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (!verdicts[i].failures.empty()) differences.push_back({i, in_words(verdicts[i])});
  }
  std::vector<Deviation> noise(verdicts.size());
  for (unsigned trial = 0;
       trial < kNoiseTrials && !std::ranges::all_of(differences, &Difference::is_rounding);
       ++trial) {
    if (!noisy_) noisy_.emplace(graph_.clone(), threads_);
    const std::optional<std::vector<Datum>> outputs = noisy_->run(feed, trial);
    if (!outputs) continue;
    const std::vector<OutputVerdict> moved = verdicts_on(*outputs);
    for (Difference& difference : differences) {
      const std::size_t i = difference.output;
      noise[i].add(moved[i].fidelity);
      difference.is_rounding = noise[i].covers(verdicts[i].fidelity);
    }
  }
  return differences;
}

}  // namespace ingot
