#include "pipeline/calibrate.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/shape/identity.h"
#include "passes/quantize/quantize.h"
#include "pipeline/data/runner.h"
#include "pipeline/verify/fidelity.h"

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

void widen(Profile& profile, const std::string& tensor, std::span<const float> values) {
  constexpr auto kLimit = static_cast<float>(kMaskMagnitude);
  Range seen{kLimit, -kLimit};
  for (const float value : values) {
    // Nearly every value lies in the range so far, and NaN lies in no range.
    if ((value < seen.low || value > seen.high) && std::abs(value) < kLimit) [[unlikely]] {
      seen = {std::min(seen.low, value), std::max(seen.high, value)};
    }
  }
  if (seen.low > seen.high) return;
  Range& range = profile.try_emplace(tensor, seen).first->second;
  range = {std::min(range.low, seen.low), std::max(range.high, seen.high)};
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

Calibration calibrate(Model simplified, const Dataset& data, const StateLinks& state,
                      const JobContext& context) {
  const std::set<std::string> wanted = tensors_to_calibrate(simplified.graph);
  expose_inputs(simplified.graph, wanted);
  Runner runner(std::move(simplified), {context.threads}, state);
  Calibration calibration;
  const auto observe = [&](const std::string& tensor, const Datum& datum) {
    if (wanted.contains(tensor) && datum.is_tensor() && datum.tensor().type() == ElementType::F32) {
      widen(calibration.profile, tensor, datum.tensor().values<float>());
    }
  };
  const RunObserver observe_node = [&](const Node& node, std::span<Datum* const> outputs, auto) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      observe(node.output(i)->origin.tensor, *outputs[i]);
    }
  };
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Sample sample = data.read(index);
    require_no_nan(sample);
    runner.run(sample, observe_node);
    calibration.samples += sample.rows;
    context.progress("calibrating", index + 1, data.size());
  }
  require(calibration.samples > 0, "the data holds no samples");
  return calibration;
}

}  // namespace ingot
