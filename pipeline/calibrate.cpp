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

/// What the samples have shown of one tensor, in memory that does not grow with their number.
class Observations {
 public:
  void add(const Tensor& tensor) {
    if (tensor.size() == 0) return;
    const Extents shape = tensor.rank() >= 2 ? tensor.shape() : Extents{1, 1, tensor.size()};
    const AxisSplit split(shape, 1);
    if (count_ == 0) sums_.assign(split.size, 0);
    has_means_ = has_means_ && tensor.rank() >= 2 && std::ssize(sums_) == split.size;
    const float* value = tensor.values<float>().data();
    for (std::int64_t row = 0; row < split.outer * split.size; ++row) {
      double sum = 0;
      for (std::int64_t i = 0; i < split.inner; ++i, ++value) {
        // Nearly every value lies in the range so far.
        if (!(*value >= low_ && *value <= high_)) [[unlikely]]
          widen(*value);
        sum += *value;
      }
      if (has_means_) sums_[row % split.size] += sum;
    }
    count_ += split.outer * split.inner;
  }

  /// Nothing if no value could set a range.
  std::optional<TensorStatistics> statistics() const {
    if (low_ > high_) return std::nullopt;
    TensorStatistics result{low_, high_};
    if (!has_means_) return result;
    for (const double sum : sums_)
      result.channel_means.push_back(sum / static_cast<double>(count_));
    return result;
  }

 private:
  static constexpr auto kLimit = static_cast<float>(kMaskMagnitude);

  /// A mask, an infinity or NaN sets no range, and leaves the means without meaning.
  void widen(float value) {
    if (std::abs(value) < kLimit) {
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
    } else {
      has_means_ = false;
    }
  }

  float low_ = kLimit;
  float high_ = -kLimit;
  bool has_means_ = true;
  std::vector<double> sums_;
  std::int64_t count_ = 0;
};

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
  std::map<std::string, Observations> seen;
  const RunObserver observe_node = [&](const Node& node, std::span<Datum* const> outputs, auto) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = node.output(i)->origin.tensor;
      const Datum& datum = *outputs[i];
      if (wanted.contains(name) && datum.is_tensor() && datum.tensor().type() == ElementType::F32) {
        seen[name].add(datum.tensor());
      }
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
  for (const auto& [tensor, observations] : seen) {
    if (auto statistics = observations.statistics())
      calibration.profile[tensor] = std::move(*statistics);
  }
  return calibration;
}

}  // namespace ingot
