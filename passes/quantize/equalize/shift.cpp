#include "passes/quantize/equalize/shift.h"

#include <cmath>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/linear/matmul.h"
#include "passes/quantize/plan.h"
#include "passes/quantize/weights/matrix.h"
#include "passes/rewrite/channel_affine.h"
#include "passes/simplify/facts.h"

namespace ingot {
namespace {

/// Padding would not be shifted.
bool can_take_shift(const Layer& layer, const TensorStatistics& seen,
                    const QuantizeOptions& options) {
  const auto* conv = layer.node->op().as<Conv>();
  return (layer.kind == LayerKind::Product || (conv != nullptr && !may_pad(conv->window))) &&
         !layer.obstacle() && layer.bias() && !is_excluded(*layer.node, options.excluded) &&
         seen.channel_axis == layer.channel_axis() &&
         std::ssize(seen.channels) == layer.input_channels();
}

/// What to take from each channel. Empty unless that at least halves the range.
std::vector<double> offsets_of(const TensorStatistics& seen) {
  constexpr double kFarDeviations = 4;
  // With fewer, a channel may be steady by chance.
  constexpr std::int64_t kLeastValues = 16;
  if (seen.is_fixed || seen.elements < kLeastValues * std::ssize(seen.channels)) return {};
  std::vector<double> offsets;
  Interval before;
  Interval after;
  for (const ChannelStatistics& channel : seen.channels) {
    const bool is_far = std::abs(channel.mean) > kFarDeviations * std::sqrt(channel.variance());
    const float offset = is_far ? static_cast<float>(channel.mean) : 0;
    offsets.push_back(offset);
    before = before.joined(channel.range);
    after = after.joined({channel.range.low - offset, channel.range.high - offset});
  }
  const bool gains = 2 * (after.high - after.low) < before.high - before.low &&
                     after.magnitude() > kSmallestMagnitude;
  return gains ? offsets : std::vector<double>();
}

TensorStatistics shifted(const TensorStatistics& old, const std::vector<double>& offsets) {
  TensorStatistics result{.elements = old.elements, .channel_axis = old.channel_axis};
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const ChannelStatistics& channel = old.channels[i];
    const auto offset = static_cast<float>(offsets[i]);
    const double mean = channel.mean - offset;
    result.channels.push_back({{channel.range.low - offset, channel.range.high - offset},
                               mean,
                               channel.variance() + (mean * mean)});
    result.range = result.range.joined(result.channels.back().range);
  }
  if (old.row_fineness > 0) {
    result.typical_row = result.range;
    result.row_fineness = 1 / (double{result.range.high} - result.range.low);
  }
  return result;
}

void give_back(const Layer& layer, const std::vector<double>& offsets) {
  const WeightMatrix matrix = WeightMatrix::of(layer, layer.weight_slots().front());
  const auto* gemm = layer.node->op().as<Gemm>();
  std::vector<double> bias = *layer.bias();
  for (std::int64_t row = 0; row < matrix.rows(); ++row) {
    const double* offset = &offsets[matrix.group_of(row) * matrix.depth];
    double sum = 0;
    for (std::int64_t step = 0; const float weight : matrix.row(row))
      sum += weight * offset[step++ % matrix.depth];
    bias[row] += sum * (gemm != nullptr ? gemm->alpha : 1);
  }
  replace_bias(layer, bias);
}

}  // namespace

std::set<std::string> shift_channels(Graph& graph, Profile& profile,
                                     const QuantizeOptions& options) {
  std::set<std::string> added;
  std::map<const Value*, Value*> centred;
  for (const Layer& layer : find_layers(graph)) {
    Value* data = layer.data();
    const auto seen = data != nullptr ? profile.find(data->origin.tensor) : profile.end();
    if (seen == profile.end() || !can_take_shift(layer, seen->second, options)) continue;
    const std::vector<double> offsets = offsets_of(seen->second);
    if (offsets.empty()) continue;
    Value*& result = centred[data];
    if (result == nullptr) {
      Extents shape(layer.channel_axis() == 1 ? layer.weight_shape().size() - 1 : 1, 1);
      shape[0] = std::ssize(offsets);
      Value* constant = layer.graph->add_constant(to_f32_vector(offsets).reshaped(shape));
      result = layer.graph->add_node({Sub{}, {data, constant}}, place_after(*layer.graph, data))
                   .output();
      result->origin.tensor = unused_name(profile, data->origin.tensor, "/shifted");
      profile[result->origin.tensor] = shifted(seen->second, offsets);
      added.insert(result->origin.tensor);
    }
    layer.graph->set_input(*layer.node, 0, result);
    give_back(layer, offsets);
  }
  return added;
}

}  // namespace ingot
