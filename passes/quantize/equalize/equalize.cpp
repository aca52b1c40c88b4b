#include "passes/quantize/equalize/equalize.h"

#include <numeric>

#include "ir/convert.h"
#include "ir/ops/elementwise/binary.h"
#include "passes/quantize/equalize/channel_group.h"
#include "passes/quantize/equalize/factors.h"
#include "passes/quantize/plan.h"
#include "passes/quantize/statistics/ranges.h"
#include "passes/quantize/weights/moments.h"
#include "passes/rewrite/channel_affine.h"

namespace ingot {
namespace {

constexpr std::string_view kSmoothedEnding = "/smoothed";
constexpr std::string_view kEqualizedEnding = "/equalized";

// The expected gains, in dB, that are worth changing the model for.
constexpr double kLeastGain = 0.5;
constexpr double kLeastGainInStream = 3;
/// A Mul takes a little time, unless it joins the sweep that scales the rows.
constexpr double kLeastGainOfMul = 1.5;

/// The statistics after the factors. The range keeps what `rule` chose to cover of each channel.
TensorStatistics rescaled(const TensorStatistics& old, const std::vector<double>& factors,
                          const RangeRule& rule) {
  const Interval covered = choose_range(old, rule);
  TensorStatistics result{.elements = old.elements, .channel_axis = old.channel_axis};
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const ChannelStatistics& channel = old.channels[i];
    const auto scaled = [&](float bound) { return static_cast<float>(bound * factors[i]); };
    const auto kept = [&](float bound) {
      return scaled(std::clamp(bound, covered.low, covered.high));
    };
    result.channels.push_back({{scaled(channel.range.low), scaled(channel.range.high)},
                               channel.mean * factors[i],
                               channel.mean_square * factors[i] * factors[i]});
    result.range = result.range.joined({kept(channel.range.low), kept(channel.range.high)});
  }
  // Rows are taken to use the same share of the range as before.
  const float ratio = covered.high > covered.low
                          ? (result.range.high - result.range.low) / (covered.high - covered.low)
                          : 1;
  result.typical_row = {old.typical_row.low * ratio, old.typical_row.high * ratio};
  result.row_fineness = old.row_fineness / ratio;
  return result;
}

class Equalizer {
 public:
  Equalizer(Profile& profile, const QuantizeOptions& options)
      : profile_(profile), options_(options) {}

  std::set<std::string> run(Graph& graph) {
    const std::vector<Layer> layers = find_layers(graph);
    for (const Layer& layer : layers) {
      if (options_.uses(Recovery::Equalization) && gains(layer) &&
          !visited_.contains(layer.data())) {
        fold(layer);
      }
    }
    for (const Layer& layer : layers) {
      if (options_.uses(Recovery::Smoothing) && gains(layer) && !settled_.contains(layer.data())) {
        smooth(layer);
      }
    }
    return std::move(changed_);
  }

 private:
  const TensorStatistics* statistics_of(const Value* value) const {
    const auto found = profile_.find(value->origin.tensor);
    return found != profile_.end() ? &found->second : nullptr;
  }

  /// Whether the layer will be int8, and enough is known to choose factors for it.
  bool gains(const Layer& layer) const {
    if (layer.data() == nullptr || is_excluded(*layer.node, options_.excluded) ||
        layer.obstacle() || !layer.is_scalable()) {
      return false;
    }
    const TensorStatistics* data = statistics_of(layer.data());
    return data != nullptr && !data->is_fixed && knows_channels(layer, *data);
  }

  ChannelReader as_reader(const Layer& layer, std::vector<std::size_t> factor_of) const {
    const TensorStatistics* data = statistics_of(layer.data());
    return {layer, data, std::move(factor_of), scales_rows(layer, *data, options_)};
  }

  bool can_rescale(const ChannelGroup::Member& member) const {
    const TensorStatistics* seen = statistics_of(member.value);
    return seen == nullptr ||
           (!seen->is_fixed && seen->channels.size() == member.factor_of.size() &&
            normalize_axis(seen->channel_axis, std::ssize(*member.value->type.shape)) ==
                member.axis);
  }

  void fold(const Layer& first) {
    const ChannelGroup group = find_channel_group(first);
    for (const ChannelGroup::Member& member : group.members) visited_.insert(member.value);
    if (!group.is_closed || !std::ranges::all_of(group.members, [&](const auto& member) {
          return can_rescale(member);
        })) {
      return;
    }
    std::vector<ChannelReader> readers;
    for (const auto& [layer, index] : group.readers) {
      if (gains(layer)) readers.push_back(as_reader(layer, group.members[index].factor_of));
    }
    for (const ChannelGroup::Member& member : group.members) settled_.insert(member.value);
    const ChannelFactors choice = choose_factors(readers, group.factor_count, options_);
    // Along a residual stream, noise and clipping reach further than the estimate sees.
    const bool is_stream = std::ranges::any_of(
        readers, [&](const ChannelReader& reader) { return reader.data != readers.front().data; });
    if (!(choice.decibels > choice.plain_decibels + (is_stream ? kLeastGainInStream : kLeastGain)))
      return;
    group.scale(*first.graph, choice.factors);
    for (const ChannelGroup::Member& member : group.members) {
      const std::vector<double> factors = factors_for(member, choice.factors);
      const TensorStatistics* seen = statistics_of(member.value);
      ValueOrigin& origin = member.value->origin;
      if (member.axis == 1 && origin.permutation.empty()) {
        origin.channel_scale.assign(factors.begin(), factors.end());
      } else {
        // An origin can state factors along axis 1 only.
        origin = {unused_name(profile_, origin.tensor, kEqualizedEnding)};
      }
      if (seen != nullptr) record(origin.tensor, *seen, factors, choice.headroom, readers);
    }
  }

  void smooth(const Layer& first) {
    constexpr double kGoodEnough = 45;
    Value* data = first.data();
    settled_.insert(data);
    std::vector<std::size_t> own(first.input_channels());
    std::iota(own.begin(), own.end(), 0);
    std::vector<ChannelReader> readers;
    for (const Use& use : data->uses()) {
      const std::optional<Layer> layer = as_layer(*first.graph, *use.node);
      if (layer && use.slot == 0 && gains(*layer)) readers.push_back(as_reader(*layer, own));
    }
    const ChannelFactors choice = choose_factors(readers, own.size(), options_);
    const double least_gain =
        std::ranges::all_of(readers, &ChannelReader::scales_rows) ? kLeastGain : kLeastGainOfMul;
    if (!(choice.decibels > choice.plain_decibels + least_gain) ||
        choice.plain_decibels > kGoodEnough) {
      return;
    }
    Extents shape(first.channel_axis() == 1 ? first.weight_shape().size() - 1 : 1, 1);
    shape[0] = std::ssize(own);
    const Tensor factors = to_f32_vector(choice.factors).reshaped(shape);
    const Node* before = place_after(*first.graph, data);
    Value* smoothed =
        first.graph->add_node({Mul{}, {data, first.graph->add_constant(factors)}}, before).output();
    smoothed->origin.tensor = unused_name(profile_, data->origin.tensor, kSmoothedEnding);
    settled_.insert(smoothed);
    record(smoothed->origin.tensor, *statistics_of(data), choice.factors, choice.headroom, readers);
    for (const ChannelReader& reader : readers) {
      reader.layer.scale_inputs(reciprocals(to_vector<double>(factors)));
      first.graph->set_input(*reader.layer.node, 0, smoothed);
    }
  }

  void record(const std::string& tensor, const TensorStatistics& old,
              const std::vector<double>& factors, float headroom,
              const std::vector<ChannelReader>& readers) {
    TensorStatistics& entry = profile_[tensor] = rescaled(old, factors, options_.ranges);
    entry.headroom = headroom;
    entry.is_equalized_for_rows = std::ranges::any_of(readers, [&](const ChannelReader& reader) {
      return reader.data == &old && reader.scales_rows;
    });
    changed_.insert(tensor);
  }

  Profile& profile_;
  const QuantizeOptions& options_;
  /// The members of every group so far, and those of them whose factors are chosen.
  std::set<const Value*> visited_;
  std::set<const Value*> settled_;
  std::set<std::string> changed_;
};

}  // namespace

std::set<std::string> equalize(Graph& graph, Profile& profile, const QuantizeOptions& options) {
  return Equalizer(profile, options).run(graph);
}

void undo_smoothing(const std::vector<Layer>& layers) {
  for (const Layer& layer : layers) {
    Value* smoothed = layer.data();
    const Node* mul = smoothed != nullptr ? smoothed->producer() : nullptr;
    // The user's own nodes all have origins.
    if (mul == nullptr || !mul->origins.empty() ||
        !smoothed->origin.tensor.ends_with(kSmoothedEnding)) {
      continue;
    }
    layer.scale_inputs(to_vector<double>(*mul->input(1)->constant()));
    layer.graph->set_input(*layer.node, 0, mul->input(0));
    layer.graph->erase_if_unread(smoothed);
  }
}

}  // namespace ingot
