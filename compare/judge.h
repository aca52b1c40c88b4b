// The one verdict. Every command that compares two models' outputs asks a Judge.
#pragma once

#include "compare/kinds/roles.h"
#include "compare/output_meter.h"
#include "compare/verdict.h"

namespace ingot {

struct Judging {
  Standard standard = Standard::Fp32;
  Thresholds thresholds;
  /// These three name outputs.
  std::map<std::string, OutputKind> kinds;
  std::map<std::string, double> overlap_thresholds;
  std::set<std::string> fed_back;
  /// Counts the top class of whatever has the form of scores, as a bound on agreement does.
  bool needs_agreement = false;
};

/// Keeps no reference to the graph. A copy of one that has measured nothing starts afresh.
class Judge {
 public:
  /// `graph` is the original, if there is one. Raises Invalid for a name that is no output.
  Judge(const Graph& graph, Judging judging);

  /// Settles the outputs' kinds from these values. Otherwise the first sample does.
  void settle(std::span<const Datum> reference);

  /// Both hold every output, in the graph's order.
  void add(std::span<const Datum> reference, std::span<const Datum> candidate,
           const SampleTag& sample = {});
  /// An output of which nothing is stored counts as equal.
  void add_stored(std::span<const std::optional<Datum>> stored, std::span<const Datum> candidate,
                  const SampleTag& sample);
  std::vector<OutputVerdict> verdicts() const;

 private:
  /// Compares the outputs of a list of detections row by matching row.
  void add_matched(std::span<const Datum> reference, std::span<const Datum> candidate,
                   const RowPairs& pairs, const SampleTag& sample);
  std::vector<std::string> failures_of(const Fidelity& fidelity, ElementType type) const;

  Judging judging_;
  std::vector<std::pair<std::string, ElementType>> outputs_;
  RoleFinder finder_;
  /// Empty until the kinds are settled.
  std::vector<OutputMeter> meters_;
  std::optional<DetectionMeter> detections_;
};

/// The size of a feed's batch: the first axis of the first input that has one, and otherwise 1.
std::int64_t rows_of(const Graph& graph, const Feed& feed);

}  // namespace ingot
