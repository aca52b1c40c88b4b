#include "pipeline/quantize/watch.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/shape/identity.h"
#include "passes/quantize/plan.h"
#include "pipeline/data/draws.h"
#include "pipeline/data/runner.h"
#include "pipeline/optimize.h"
#include "pipeline/quantize/padding.h"

namespace ingot {
namespace {

void require_no_nan(const Sample& sample) {
  for (const auto& [name, datum] : sample.feed) {
    if (!datum.is_tensor() || !kFloats.contains(datum.tensor().type())) continue;
    const Tensor floats = convert(datum.tensor(), ElementType::F32);
    require(std::ranges::none_of(floats.values<float>(), [](float x) { return std::isnan(x); }),
            "the sample {} has NaN in the input {}; calibration needs real data",
            quote(sample.name), quote(name));
  }
}

/// A run shows only what nodes compute, so this passes each wanted input through a node. The inputs
/// of a subgraph, such as a loop's state, could not be seen in any other way.
void expose_inputs(Graph& graph, const std::set<std::string>& wanted) {
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) expose_inputs(body, wanted);
  }
  for (const GraphInput& input : graph.inputs()) {
    if (!wanted.contains(input.value->origin.tensor)) continue;
    graph.add_node({Identity{}, {input.value}}).output()->origin = input.value->origin;
  }
}

}  // namespace

std::int64_t watch_tensors(const Model& model, const std::set<std::string>& names,
                           const SampleList& samples, const TensorWatcher& watcher,
                           std::string_view activity, const JobContext& context) {
  Model exposed = clone(model);
  expose_inputs(exposed.graph, names);
  const std::map<std::string, std::int64_t> axes = samples.padding_mask.empty()
                                                       ? std::map<std::string, std::int64_t>()
                                                       : tensors_to_calibrate(exposed.graph);
  Sample sample;
  const auto real_rows = [&](const std::string& name, const Tensor& tensor) {
    const auto mask = sample.feed.find(samples.padding_mask);
    const bool has_rows = mask != sample.feed.end() && axes.contains(name) && axes.at(name) == -1;
    return has_rows ? without_padding(tensor, mask->second.tensor()) : tensor;
  };
  Runner runner(with_equal_draws(std::move(exposed)), {context.threads}, samples.state);
  const RunObserver observe_node = [&](const Node& node, std::span<Datum* const> outputs, auto) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = node.output(i)->origin.tensor;
      const Datum& datum = *outputs[i];
      if (names.contains(name) && datum.is_tensor() && datum.tensor().type() == ElementType::F32) {
        watcher(name, real_rows(name, datum.tensor()));
      }
    }
  };
  std::int64_t rows = 0;
  context.progress(activity, 0, samples.size());
  for (std::size_t position = 0; position < samples.size(); ++position) {
    sample = samples.read(position);
    require_no_nan(sample);
    runner.run(sample, observe_node);
    rows += sample.rows;
    context.progress(activity, position + 1, samples.size());
  }
  require(rows > 0, "the data holds no samples");
  return rows;
}

}  // namespace ingot
