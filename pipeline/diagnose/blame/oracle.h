// Tells whether a graph computes the right outputs for one sample.
#pragma once

#include "compare/judge.h"
#include "runtime/session.h"

namespace ingot {

/// What came of one run.
struct Observation {
  Feed outputs;
  /// Empty unless the graph raised an error.
  std::string error;
  /// The names of the kernels that ran.
  std::set<std::string> kernels;
};

/// Leaves out of the feed what the graph has no input for.
Feed feed_taken_by(const Graph& graph, Feed feed);

/// The graph's outputs under their names.
Feed named_outputs(const Graph& graph, std::span<const Datum> outputs);

Observation observe_run(const Graph& graph, const Feed& feed, const SessionOptions& options);

struct Judgement {
  bool failed = false;
  /// Of the output for which it is lowest. As in `LayerError`, and an error is as bad as NaN.
  double sqnr_db = kExactSqnr;
};

/// Judges as `verify` does.
class Oracle {
 public:
  /// `expected` is what `original` gives for `feed`. Keeps no reference to the graph.
  Oracle(const Graph& original, Feed feed, const Feed& expected, Standard standard,
         const Thresholds& thresholds);

  const Feed& feed() const { return feed_; }

  Judgement judge(const Observation& found) const;
  bool rejects(const Graph& graph, const SessionOptions& options) const {
    return judge(observe_run(graph, feed_, options)).failed;
  }

 private:
  Feed feed_;
  std::vector<std::string> names_;
  std::vector<Datum> expected_;
  std::int64_t rows_;
  /// It stays empty: each judgement starts from a copy.
  Judge judge_;
};

}  // namespace ingot
