#include "passes/quantize/plan.h"

#include <cmath>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/shape/transpose.h"
#include "passes/quantize/region.h"
#include "passes/quantize/rounded_data.h"
#include "passes/quantize/sixteen_bits.h"
#include "passes/quantize/statistics/ranges.h"
#include "passes/quantize/work.h"

namespace ingot {
namespace {

constexpr std::uint8_t kCentredZeroPoint = 128;

/// From the activation that produced the value, if nothing is known of its rows.
std::uint8_t likely_zero_point(const Value* value) {
  // These never fall below -0.4, and a row that reaches 3 uses all the steps above.
  constexpr std::uint8_t kMostlyPositive = 24;
  const Node* producer = value->producer();
  while (producer != nullptr && passes_on_values(*producer)) {
    producer = producer->input(0)->producer();
  }
  const auto activation =
      producer != nullptr ? producer->op().activation(producer->operands()) : std::nullopt;
  if (!activation) return kCentredZeroPoint;
  using enum Activation::Kind;
  switch (activation->kind) {
    case Relu:
    case Sigmoid:
    case HardSigmoid:
      return 0;
    case Clip:
      return activation->alpha >= 0 && activation->beta >= 0 ? 0 : kCentredZeroPoint;
    case HardSwish:
    case Swish:
    case Gelu:
    case GeluTanh:
    case Mish:
      return kMostlyPositive;
    default:
      return kCentredZeroPoint;
  }
}

/// Zero gets no end of the codes unless the data cannot pass it, so a row is never cut.
std::uint8_t dynamic_zero_point(const Value* data, const TensorStatistics* seen, bool symmetric) {
  constexpr double kFewestSteps = 4;
  const std::uint8_t likely = likely_zero_point(data);
  if (likely == 0) return 0;
  if (symmetric) return kCentredZeroPoint;
  if (seen == nullptr || seen->typical_row.magnitude() == 0) return likely;
  const auto [low, high] = seen->typical_row;
  return static_cast<std::uint8_t>(std::lround(
      std::clamp(double{UINT8_MAX} * -low / (high - low), kFewestSteps, UINT8_MAX - kFewestSteps)));
}

std::optional<std::string> obstacle_to_dynamic(const Layer& layer) {
  if (layer.is_depthwise()) return "a depthwise convolution is too short for run-time ranges";
  if (layer.channel_axis() == 1 && !layer.data()->type.shape) return "its data's rank is unknown";
  if (layer.kind != LayerKind::Recurrent && !layer.bias()) return "its bias is not a constant";
  return std::nullopt;
}

bool may_scale_rows(const Layer& layer, const TensorStatistics& seen,
                    const QuantizeOptions& options) {
  return options.mode != QuantizeMode::Static && !obstacle_to_dynamic(layer) &&
         layer.channel_axis() != 1 && !seen.is_fixed && seen.row_fineness > 0;
}

/// As in a squeeze-and-excite block. Each sample shows one value for a channel, so a few samples
/// tell little of its range.
bool convolves_one_pixel(const Layer& layer) {
  const std::optional<Dims>& shape = layer.data()->type.shape;
  return layer.node->op().is<Conv>() && shape && product(spatial(*shape)) == 1;
}

/// A normalization needs floats, and magnifies the error wherever the picture is flat.
bool is_convolution_before_normalization(const Layer& layer) {
  const Node* reader = layer.node->output()->sole_reader();
  while (reader != nullptr && (reader->op().is<Transpose>() || reader->op().has(Trait::Reshapes)))
    reader = reader->output()->sole_reader();
  return layer.node->op().is<Conv>() && reader != nullptr && reader->op().is<LayerNormalization>();
}

/// Whether rows would use so little of the static range that finding their own is worth a
/// sweep at run time.
bool has_uneven_rows(const TensorStatistics& seen, const QuantizeOptions& options) {
  constexpr double kLeastRatio = 1.9;
  const Quantization fixed =
      quantization_for(choose_range(seen, options.ranges), options.symmetric);
  return fixed.scale * UINT8_MAX * seen.row_fineness > kLeastRatio;
}

/// A small feature map with rare, high peaks has not shown its highest in a few pictures.
float room_for_new_data(const TensorStatistics& seen, const RangeRule& rule) {
  constexpr std::int64_t kEnoughValues = 2000;
  constexpr double kHighPeak = 10;
  constexpr float kRoom = 1.5F;
  const std::int64_t channels = std::ssize(seen.channels);
  if (rule.method != RangeMethod::SquaredError || seen.is_fixed || seen.headroom > 1 ||
      seen.channel_axis != 1 || seen.elements >= kEnoughValues * channels) {
    return 1;
  }
  double power = 0;
  for (const ChannelStatistics& channel : seen.channels) power += channel.mean_square;
  return seen.range.magnitude() > kHighPeak * std::sqrt(power / static_cast<double>(channels))
             ? kRoom
             : 1;
}

class LayerPlanner {
 public:
  LayerPlanner(const Profile* profile, const QuantizeOptions& options, const QuantizationPlan& plan)
      : profile_(profile), options_(options), plan_(plan) {}

  LayerPlan plan(const Layer& layer, const WorkShare& share) const {
    LayerPlan result{.name = layer.node->name(),
                     .op = std::string(layer.node->op().name()),
                     .work_share = share.multiply_adds,
                     .weight_share = share.weights};
    if (is_excluded(*layer.node, options_.excluded)) {
      result.keep_float("it is excluded");
    } else if (std::optional<std::string> obstacle = layer.obstacle()) {
      result.keep_float(*obstacle);
    } else if (options_.has_sixteen_bits()) {
      choose_sixteen_bits(layer, result);
    } else if (layer.kind == LayerKind::Table || options_.is_weights_only()) {
      result.arithmetic = Arithmetic::StoredWeights;
      result.rounds_data = options_.allows_own_arithmetics && layer.kind == LayerKind::Product &&
                           bears_rounded_data(layer, seen_by(layer), options_.mode);
    } else {
      choose_arithmetic(layer, result);
    }
    result.suits_int16 = options_.allows_own_arithmetics && result.is_quantized() &&
                         !obstacle_to_sixteen_bits(layer, QuantizeMode::Int16);
    return result;
  }

 private:
  const TensorStatistics* seen_by(const Layer& layer) const {
    const std::string& tensor = layer.data()->origin.tensor;
    return profile_ != nullptr && profile_->contains(tensor) ? &profile_->at(tensor) : nullptr;
  }

  void choose_sixteen_bits(const Layer& layer, LayerPlan& result) const {
    if (std::optional<std::string> obstacle = obstacle_to_sixteen_bits(layer, options_.mode)) {
      return result.keep_float(*obstacle);
    }
    result.has_sixteen_bits = true;
    const bool is_bf16 = options_.mode == QuantizeMode::Bf16 && layer.kind != LayerKind::Recurrent;
    result.arithmetic = is_bf16 ? Arithmetic::Bf16 : Arithmetic::Int16;
    if (layer.kind == LayerKind::Table) result.arithmetic = Arithmetic::StoredWeights;
  }

  void choose_arithmetic(const Layer& layer, LayerPlan& result) const {
    // A classifier's head takes no time, and its errors go straight into the output.
    constexpr double kNegligibleWork = 0.005;
    const std::string& tensor = layer.data()->origin.tensor;
    const TensorStatistics* seen = seen_by(layer);
    const std::optional<std::string> obstacle = obstacle_to_dynamic(layer);
    const bool is_slight =
        options_.mode == QuantizeMode::Mixed && result.work_share < kNegligibleWork;
    result.zero_point = dynamic_zero_point(layer.data(), seen, options_.symmetric);
    result.arithmetic = Arithmetic::Dynamic;
    if (options_.mode == QuantizeMode::Dynamic) {
      if (obstacle) result.keep_float(*obstacle);
    } else if (!plan_.activations.contains(tensor)) {
      result.keep_float(seen == nullptr ? "no sample reached it"
                                        : "its input was zero, or nearly, in every sample");
      result.needs_samples = true;
    } else if (is_slight && is_convolution_before_normalization(layer)) {
      result.keep_float("it is small, and a normalization follows");
    } else if (is_slight && !obstacle && convolves_one_pixel(layer)) {
      result.arithmetic = Arithmetic::Dynamic;
    } else if (!scales_rows(layer, *seen, options_) &&
               !(result.work_share < kNegligibleWork && may_scale_rows(layer, *seen, options_))) {
      result.arithmetic = Arithmetic::Static;
    }
  }

  const Profile* profile_;
  const QuantizeOptions& options_;
  const QuantizationPlan& plan_;
};

}  // namespace

double QuantizationPlan::int8_share() const {
  double share = 0;
  for (const LayerPlan& layer : layers) share += layer.is_int8() ? layer.work_share : 0;
  return std::min(share, 1.0);
}

double QuantizationPlan::fast_share() const {
  double share = 0;
  for (const LayerPlan& layer : layers) share += layer.is_fast() ? layer.work_share : 0;
  return std::min(share, 1.0);
}

std::size_t QuantizationPlan::quantized_layers() const {
  return std::ranges::count_if(layers, &LayerPlan::is_quantized);
}

bool scales_rows(const Layer& layer, const TensorStatistics& seen, const QuantizeOptions& options) {
  return may_scale_rows(layer, seen, options) &&
         (options.mode == QuantizeMode::Dynamic || seen.is_equalized_for_rows ||
          has_uneven_rows(seen, options));
}

QuantizationPlan plan_layers(Graph& graph, const Profile* profile, const QuantizeOptions& options) {
  QuantizationPlan plan{.excluded = options.excluded,
                        .fits_integer_biases = options.weight_range == WeightRange::Safe};
  if (profile != nullptr) {
    for (const auto& [tensor, statistics] : *profile) {
      if (statistics.range.magnitude() < kSmallestMagnitude) continue;
      const auto [low, high] = choose_range(statistics, options.ranges);
      const float room = room_for_new_data(statistics, options.ranges);
      plan.activations[tensor] = quantization_for({low * room, high * room}, options.symmetric);
    }
  }
  const std::vector<Layer> layers = find_layers(graph);
  const LayerPlanner planner(profile, options, plan);
  const std::vector<WorkShare> shares = work_shares(graph, layers, profile);
  for (std::size_t i = 0; i < layers.size(); ++i) {
    plan.layers.push_back(planner.plan(layers[i], shares[i]));
  }
  return plan;
}

void plan_activations(Graph& graph, const Profile* profile, const QuantizeOptions& options,
                      QuantizationPlan& plan) {
  QuantizationPlan fresh = plan_layers(graph, profile, options);
  plan.activations = std::move(fresh.activations);
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    if (!plan.layers[i].is_int8()) continue;
    plan.layers[i].arithmetic = fresh.layers[i].arithmetic;
    plan.layers[i].zero_point = fresh.layers[i].zero_point;
  }
}

std::map<std::string, std::int64_t> tensors_to_calibrate(Graph& graph) {
  std::map<Graph*, std::vector<Layer>> by_graph;
  for (const Layer& layer : find_layers(graph)) {
    if (layer.data() != nullptr && !layer.obstacle()) by_graph[layer.graph].push_back(layer);
  }
  std::map<std::string, std::int64_t> tensors;
  for (const auto& [owner, layers] : by_graph) {
    for (const StoredValue& stored :
         find_stored_values(*owner, layers, {}, [](const auto&) { return std::optional(1.0F); })) {
      tensors[stored.value->origin.tensor] = stored.channel_axis;
    }
  }
  return tensors;
}

bool is_excluded(const Node& node, const std::set<std::string>& excluded) {
  return std::ranges::any_of(node.origins,
                             [&](const std::string& name) { return excluded.contains(name); });
}

}  // namespace ingot
