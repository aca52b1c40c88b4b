#include "pipeline/diagnose/blame/oracle.h"

namespace ingot {
namespace {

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

Oracle::Oracle(const Graph& original, Feed feed, const Feed& expected, Standard standard,
               const Thresholds& thresholds)
    : feed_(std::move(feed)),
      rows_(rows_of(original, feed_)),
      judge_(original, {standard, thresholds}) {
  for (const GraphOutput& output : original.outputs()) {
    names_.push_back(output.name);
    // An original that failed has no outputs.
    expected_.push_back(expected.contains(output.name) ? expected.at(output.name) : Datum());
  }
}

Judgement Oracle::judge(const Observation& found) const {
  std::vector<Datum> outputs;
  for (const std::string& name : names_) {
    if (!found.outputs.contains(name)) return {true, -kExactSqnr};
    outputs.push_back(found.outputs.at(name));
  }
  Judge judge = judge_;
  judge.add(expected_, outputs, {"", rows_});
  Judgement judgement;
  for (const OutputVerdict& verdict : judge.verdicts()) {
    judgement.failed = judgement.failed || !verdict.failures.empty();
    judgement.sqnr_db = std::min(judgement.sqnr_db, sqnr_with_mismatches(verdict.fidelity));
  }
  return judgement;
}

}  // namespace ingot
