// What a model holds, and the kernel that each node gets on this CPU.
#pragma once

#include "pipeline/data/first_run.h"
#include "pipeline/job.h"

namespace ingot {

struct NodeSummary {
  std::string name;
  std::string op;
  std::string precision;
  /// As `quantized_weights` has it.
  std::optional<std::string> weights;
  /// As `Session::kernels` has it, or "not run".
  std::string kernel;
  std::vector<std::string> origins;
  /// The number of subgraphs around it.
  int depth = 0;
};

struct InspectResult {
  std::vector<PortSummary> inputs;
  std::vector<PortSummary> outputs;
  std::vector<NodeSummary> nodes;
  std::map<std::string, std::string> metadata;
  /// Whether the helper library is installed.
  bool has_onednn = false;

  std::size_t onednn_nodes() const;
};

/// In the order of `for_each_node`.
std::vector<NodeSummary> summarize_nodes(const Session& session);

/// If no generated input suits the model, that is a note and no node has a kernel.
InspectResult inspect_model(const InspectRequest& request, const JobContext& context);

}  // namespace ingot
