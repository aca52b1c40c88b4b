#include "pipeline/diagnose/blame/failing_sample.h"

#include "pipeline/data/runner.h"
#include "pipeline/diagnose/blame/oracle.h"

namespace ingot {
namespace {

/// A sample that only just fails would pass again at any change, so the worst of a few is taken.
constexpr std::size_t kFailuresToSee = 4;

class SampleJudge {
 public:
  SampleJudge(const Model& original, const Model& candidate, const SampleSearch& search,
              const JobContext& context)
      : original_({original.graph.clone()}, {context.threads, search.original_kernels},
                  search.state),
        candidate_({candidate.graph.clone()},
                   {.threads = context.threads, .kernel_table = context.kernel_table}),
        standard_(choose_standard(candidate, &original)),
        thresholds_(search.thresholds) {}

  /// Adds the state to the sample, and carries it on.
  Judgement judge(Sample& sample) {
    sample.feed = original_.feed_for(sample);
    const Graph& graph = original_.graph();
    const Oracle oracle(graph, sample.feed, named_outputs(graph, original_.run(sample)), standard_,
                        thresholds_);
    try {
      return oracle.judge({named_outputs(candidate_.graph(), candidate_.run(sample))});
    } catch (const Error& error) {
      return oracle.judge({.error = error.what()});
    }
  }

 private:
  Runner original_;
  Runner candidate_;
  Standard standard_;
  Thresholds thresholds_;
};

bool is_worse(const Judgement& a, const Judgement& b) {
  return a.failed != b.failed ? a.failed : a.sqnr_db < b.sqnr_db;
}

/// A row makes every later step quicker, and the reproducer smaller.
Sample narrowed(const Sample& batch, const Judgement& whole, SampleJudge& judge) {
  constexpr double kNearDecibels = 3;
  const auto has_rows = [&](const auto& entry) {
    const Datum& datum = entry.second;
    return datum.is_tensor() && datum.tensor().rank() > 0 &&
           datum.tensor().shape()[0] == batch.rows;
  };
  if (batch.rows < 2 || !std::ranges::all_of(batch.feed, has_rows)) return batch;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    Sample single{formatted("{}, row {}", batch.name, row)};
    for (const auto& [name, datum] : batch.feed) {
      single.feed[name] = datum.tensor().rows(row, 1).clone();
    }
    try {
      const Judgement judgement = judge.judge(single);
      if (judgement.failed && judgement.sqnr_db <= whole.sqnr_db + kNearDecibels) return single;
    } catch (const Error& error) {
      // The original does not take a single row.
      if (error.kind() != ErrorKind::Invalid) throw;
      break;
    }
  }
  return batch;
}

}  // namespace

Sample find_failing_sample(const Model& original, const Model& candidate,
                           const SampleSeries& samples, const SampleSearch& search,
                           const JobContext& context) {
  constexpr std::string_view kActivity = "choosing a sample";
  SampleJudge judge(original, candidate, search, context);
  Sample worst;
  Judgement worst_judgement;
  for (std::size_t index = 0, failures = 0; index < samples.size && failures < kFailuresToSee;
       ++index) {
    context.progress(kActivity, index, samples.size);
    Sample sample = samples.read(index);
    const Judgement judgement = judge.judge(sample);
    failures += judgement.failed ? 1 : 0;
    if (index == 0 || is_worse(judgement, worst_judgement)) {
      worst = std::move(sample);
      worst_judgement = judgement;
    }
  }
  context.progress(kActivity, samples.size, samples.size);
  return search.state.empty() ? narrowed(worst, worst_judgement, judge) : worst;
}

}  // namespace ingot
