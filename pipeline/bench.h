// Times a model on one sample.
#pragma once

#include "pipeline/inspect.h"

namespace ingot {

struct Latency {
  double median = 0;
  double min = 0;
  double p90 = 0;
  double p99 = 0;
};

/// `times` must not be empty. The percentiles are by nearest rank.
Latency summarize_times(std::vector<double> times);

struct NodeTime {
  NodeSummary node;
  /// The mean over the runs. It includes the node's subgraphs.
  double time_ms = 0;
  /// Its place in the order of `for_each_node`.
  std::size_t position = 0;
};

struct Decoding {
  std::size_t prompt_tokens = 0;
  std::size_t steps = 0;
  /// The median.
  double prompt_ms = 0;
};

struct Throughput {
  std::size_t streams = 0;
  double requests_per_second = 0;
};

struct BenchResult {
  std::vector<PortSummary> inputs;  ///< Those that were fed.
  /// Of each session.
  int threads = 0;
  std::size_t runs = 0;
  /// For a decoder, that of one step.
  Latency latency_ms;
  std::optional<Decoding> decoding;
  std::optional<Throughput> throughput;
  double load_ms = 0;
  /// Includes planning and packing the weights.
  double first_run_ms = 0;
  /// The most that this whole process has held.
  std::size_t peak_memory_bytes = 0;
  std::size_t arena_bytes = 0;
  /// Slowest first, from runs of their own, so that timing them does not add to the latency.
  std::vector<NodeTime> nodes;
};

/// Warms the session up and times it, which fills in the fields from `threads` on but for the load
/// time and the first run. 0 `runs` means as many as take about a second.
void time_session(Session& session, const Feed& feed, std::size_t runs, bool per_node,
                  BenchResult& result);

BenchResult bench_model(const BenchRequest& request, const JobContext& context);

}  // namespace ingot
