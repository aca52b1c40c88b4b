#include "pipeline/inspect.h"

#include "ir/precision.h"
#include "runtime/onednn/loading.h"

namespace ingot {

std::vector<NodeSummary> summarize_nodes(const Session& session) {
  const Graph& graph = session.program().graph();
  const std::map<const Node*, std::string> kernels = session.kernels();
  const std::map<const Node*, std::string> precisions = node_precisions(graph);
  std::map<const Node*, int> depths;
  std::vector<NodeSummary> summaries;
  for_each_node(graph, [&](const Node& node) {
    const auto kernel = kernels.find(&node);
    const int depth = depths[&node];
    summaries.push_back(
        {node.name(), std::string(node.op().name()), precisions.at(&node), quantized_weights(node),
         kernel != kernels.end() ? kernel->second : "not run", node.origins, depth});
    for (const Graph& body : node.bodies) {
      for (const Node& inner : body.nodes()) depths[&inner] = depth + 1;
    }
  });
  return summaries;
}

std::size_t InspectResult::onednn_nodes() const {
  return std::ranges::count_if(
      nodes, [](const NodeSummary& node) { return mentions(node.kernel, "onednn:"); });
}

InspectResult inspect_model(const InspectRequest& request, const JobContext& context) {
  Runner runner(open_model(request.model, context), {context.threads}, request.data.state);
  const bool is_guess = request.data.source.empty() && request.sizes.empty();
  FirstRun run;
  try {
    run = run_first_sample(runner, request.data, request.sizes, context.notes);
  } catch (const Error& error) {
    if (!is_guess || error.kind() != ErrorKind::Invalid) throw;
    context.notes(error.what());
  }
  return {describe_inputs(runner.graph(), run.feed), describe_outputs(runner.graph(), run.outputs),
          summarize_nodes(runner.session()), runner.model().metadata, onednn::is_installed()};
}

}  // namespace ingot
