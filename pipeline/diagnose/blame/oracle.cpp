#include "pipeline/diagnose/blame/oracle.h"

namespace ingot {
namespace {

/// As in `Sample`.
std::int64_t rows_of(const Graph& graph, const Feed& feed) {
  for (const GraphInput& input : graph.inputs()) {
    const auto fed = feed.find(input.name);
    if (fed != feed.end() && fed->second.is_tensor() && fed->second.tensor().rank() > 0) {
      return fed->second.tensor().shape()[0];
    }
  }
  return 1;
}

double sqnr_with_mismatches(const Fidelity& fidelity) {
  const bool is_comparable =
      fidelity.mismatch.empty() && fidelity.nan_mismatches + fidelity.infinity_mismatches == 0;
  return is_comparable ? fidelity.sqnr_db : -kExactSqnr;
}

}  // namespace

Feed feed_taken_by(const Graph& graph, Feed feed) {
  std::erase_if(feed, [&](const auto& entry) {
    return std::ranges::count(graph.inputs(), entry.first, &GraphInput::name) == 0;
  });
  return feed;
}

Feed named_outputs(const Graph& graph, std::span<const Datum> outputs) {
  Feed named;
  for (std::size_t i = 0; i < outputs.size(); ++i) named[graph.outputs()[i].name] = outputs[i];
  return named;
}

Observation observe_run(const Graph& graph, const Feed& feed, const SessionOptions& options) {
  Observation observation;
  try {
    Session session(std::make_shared<const Program>(Model{graph.clone()}), options);
    observation.outputs = named_outputs(graph, session.run(feed_taken_by(graph, feed)));
    for (const auto& [node, kernel] : session.kernels()) observation.kernels.insert(kernel);
  } catch (const Error& error) {
    observation.error = error.what();
  }
  return observation;
}

Oracle::Oracle(const Graph& original, Feed feed, Feed expected, Standard standard,
               const Thresholds& thresholds)
    : feed_(std::move(feed)), expected_(std::move(expected)), rows_(rows_of(original, feed_)) {
  for (const GraphOutput& output : original.outputs()) {
    judges_.try_emplace(output.name, output, standard, thresholds);
  }
}

Judgement Oracle::judge(const Observation& found) const {
  Judgement judgement;
  for (const auto& [name, empty_judge] : judges_) {
    const auto output = found.outputs.find(name);
    if (output == found.outputs.end()) return {true, -kExactSqnr};
    OutputJudge judge = empty_judge;
    judge.add(expected_.at(name), output->second, {"", rows_});
    const OutputVerdict verdict = judge.verdict();
    judgement.failed = judgement.failed || !verdict.failures.empty();
    judgement.sqnr_db = std::min(judgement.sqnr_db, sqnr_with_mismatches(verdict.fidelity));
  }
  return judgement;
}

}  // namespace ingot
