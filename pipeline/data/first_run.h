// The one sample on which `bench` and `inspect` run a model.
#pragma once

#include "pipeline/data/generated.h"
#include "pipeline/data/runner.h"

namespace ingot {

struct FirstRun {
  Feed feed;
  std::vector<Datum> outputs;
  std::chrono::nanoseconds time{};  ///< Planning and weight packing included.
};

/// Runs the first sample of the data, or a generated one of batch 1 if the path is empty.
FirstRun run_first_sample(Runner& runner, const DataOptions& data, const InputSizes& sizes,
                          const Notes& notes);

/// An input or output.
struct PortSummary {
  std::string name;
  std::string type;  ///< As in "f32[batch, 3]".
  /// The shape that it had in a run, if it was a tensor in one.
  std::optional<Extents> shape;
  bool has_default = false;
};

/// Dynamic dimensions go by the user's labels.
std::vector<PortSummary> describe_inputs(const Graph& graph, const Feed& feed);

/// `data` is empty, or holds one datum for each output.
std::vector<PortSummary> describe_outputs(const Graph& graph, std::span<const Datum> data = {});

}  // namespace ingot
