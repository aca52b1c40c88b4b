#include "pipeline/data/first_run.h"

#include "ir/dim_labels.h"

namespace ingot {
namespace {

std::optional<Extents> shape_of(const Datum& datum) {
  return datum.is_tensor() ? std::optional(datum.tensor().shape()) : std::nullopt;
}

}  // namespace

FirstRun run_first_sample(Runner& runner, const DataOptions& data, const InputSizes& sizes,
                          const Notes& notes) {
  FirstRun first;
  const auto run = [&](const Sample& sample) {
    first.feed = runner.feed_for(sample);
    const auto start = std::chrono::steady_clock::now();
    first.outputs = runner.run(sample);
    first.time = std::chrono::steady_clock::now() - start;
  };
  if (data.source.empty()) {
    generate_sample(runner.graph(), {sizes}, run);
  } else {
    require(sizes.empty(),
            "--shape and --dim size generated inputs, so they do not go with --data");
    run(Dataset(data, runner.model(), DataUse::Run, notes).read(0));
  }
  return first;
}

std::vector<PortSummary> describe_inputs(const Graph& graph, const Feed& feed) {
  std::vector<PortSummary> ports;
  for (const GraphInput& input : graph.inputs()) {
    const auto fed = feed.find(input.name);
    ports.push_back({input.name, labelled_type(input.value->type, graph),
                     fed != feed.end() ? shape_of(fed->second) : std::nullopt,
                     input.default_value.has_value()});
  }
  return ports;
}

std::vector<PortSummary> describe_outputs(const Graph& graph, std::span<const Datum> data) {
  std::vector<PortSummary> ports;
  for (const GraphOutput& output : graph.outputs()) {
    ports.push_back({output.name, labelled_type(output.value->type, graph),
                     data.empty() ? std::nullopt : shape_of(data[ports.size()])});
  }
  return ports;
}

}  // namespace ingot
