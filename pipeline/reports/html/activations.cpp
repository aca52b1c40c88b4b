#include "pipeline/reports/html/activations.h"

#include "ir/convert.h"

namespace ingot {
namespace {

using Watched = std::multimap<const Value*, ActivationHistogram*>;

/// As `equalize` names a tensor whose channels it scaled in a way that no origin can state.
constexpr auto kScaledEndings = std::to_array<std::string_view>({"/smoothed", "/equalized"});

/// The numbers that the range applies to.
Tensor real_values_of(const Tensor& tensor, const ActivationHistogram& histogram) {
  const std::vector<float>& factors = histogram.tensor.origin.channel_scale;
  const bool holds_codes = histogram.source == ValueSource::Codes;
  if (!holds_codes && factors.empty()) return convert(tensor, ElementType::F32);
  std::vector<float> values = to_vector<float>(tensor);
  if (holds_codes) {
    const int offset = tensor.type() == ElementType::I8 ? -INT8_MIN : 0;
    for (float& value : values) {
      value = histogram.tensor.quantization->dequantize(static_cast<std::uint8_t>(value + offset));
    }
  } else {
    require(tensor.rank() >= 2 && tensor.shape()[1] == std::ssize(factors),
            "the tensor {} has other channels in the original",
            quote(histogram.tensor.origin.tensor));
    const std::int64_t inner = AxisSplit(tensor.shape(), 1).inner;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] *= factors[i / inner % factors.size()];
  }
  return Tensor::of(tensor.shape(), values);
}

void measure(const Watched& watched, const Value* value, const Datum& datum) {
  if (!datum.is_tensor()) return;
  for (auto [entry, end] = watched.equal_range(value); entry != end; ++entry) {
    ActivationHistogram& histogram = *entry->second;
    const Tensor real = real_values_of(datum.tensor(), histogram);
    const auto seen = TensorStatistics::of(real.reshaped({1, 1, real.size()}), 1);
    if (seen && histogram.statistics) {
      histogram.statistics->merge(*seen);
    } else if (seen) {
      histogram.statistics = seen;
    }
  }
}

void watch(Runner& runner, std::span<const Sample> samples, const Watched& watched,
           DrawnGraph& drawing, const JobContext& context) {
  const std::size_t count = watched.empty() ? 1 : samples.size();
  for (std::size_t index = 0; index < count; ++index) {
    const Sample& sample = samples[index];
    const Feed feed = runner.feed_for(sample);
    for (const GraphInput& input : runner.graph().inputs()) {
      if (feed.contains(input.name)) measure(watched, input.value, feed.at(input.name));
    }
    runner.run(sample, [&](const Node& node, std::span<Datum* const> outputs, auto /*time*/) {
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        measure(watched, node.output(i), *outputs[i]);
        if (index > 0) continue;
        drawing.of(node).results[i] = brief_type(Type::of(*outputs[i], node.output(i)->type));
      }
    });
    context.progress("measuring activations", index + 1, count);
  }
}

/// Null for a name that several have, as in the two branches of an If.
std::map<std::string, const Value*> floats_by_name(const Graph& graph) {
  std::map<std::string, const Value*> values;
  const auto add = [&](const Value* value) {
    if (!kFloats.contains(value->type.element) || value->origin.tensor.empty()) return;
    const auto [entry, is_new] = values.emplace(value->origin.tensor, value);
    if (!is_new) entry->second = nullptr;
  };
  for (const GraphInput& input : graph.inputs()) add(input.value);
  for_each_node(graph, [&](const Node& node) { std::ranges::for_each(node.outputs(), add); });
  return values;
}

}  // namespace

void watch_original(Runner& original, std::span<const Sample> samples, DrawnGraph& drawing,
                    std::vector<ActivationHistogram>& histograms, const JobContext& context) {
  const std::map<std::string, const Value*> values = floats_by_name(original.graph());
  Watched watched;
  for (ActivationHistogram& histogram : histograms) {
    if (histogram.statistics) continue;
    std::string name = histogram.tensor.origin.tensor;
    histogram.source = ValueSource::Original;
    for (const std::string_view ending : kScaledEndings) {
      // Only a fixed range would mislead beside values of another scale.
      if (histogram.tensor.quantization || values.contains(name) || !name.ends_with(ending))
        continue;
      name.resize(name.size() - ending.size());
      histogram.source = ValueSource::OriginalUnscaled;
    }
    const auto twin = values.find(name);
    if (twin != values.end() && twin->second != nullptr) watched.emplace(twin->second, &histogram);
  }
  watch(original, samples, watched, drawing, context);
}

void watch_model(Runner& model, std::span<const Sample> samples, DrawnGraph& drawing,
                 std::vector<ActivationHistogram>& histograms, const JobContext& context) {
  Watched watched;
  for (ActivationHistogram& histogram : histograms) {
    if (histogram.statistics || !histogram.tensor.quantization) continue;
    histogram.source = ValueSource::Codes;
    watched.emplace(histogram.tensor.value, &histogram);
  }
  watch(model, samples, watched, drawing, context);
}

}  // namespace ingot
