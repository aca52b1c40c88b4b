#include "pipeline/diagnose/clipping.h"

#include "pipeline/data/runner.h"
#include "pipeline/diagnose/layers/twins.h"
#include "pipeline/optimize.h"

namespace ingot {
namespace {

class ClippingMeter {
 public:
  ClippingMeter(const Quantization& codes, std::vector<float> channel_scale)
      : codes_(codes), factors_(std::move(channel_scale)) {}

  /// The original's tensor.
  void add_values(const Tensor& tensor) {
    const bool has_factors = tensor.rank() > 1 && tensor.shape()[1] == std::ssize(factors_);
    if (tensor.type() != ElementType::F32 || (!has_factors && !factors_.empty())) return;
    const std::int64_t inner = has_factors ? AxisSplit(tensor.shape(), 1).inner : tensor.size();
    const auto low = static_cast<double>(-codes_.zero_point);
    for (std::int64_t start = 0; start < tensor.size(); start += inner) {
      const double factor =
          (has_factors ? factors_[start / inner % factors_.size()] : 1) / codes_.scale;
      for (const float element : tensor.values<float>().subspan(start, inner)) {
        if (!(std::abs(element) < kMaskMagnitude)) continue;
        const double steps = element * factor;
        const double excess = steps - std::clamp(steps, low, low + UINT8_MAX);
        power_ += steps * steps;
        lost_power_ += excess * excess;
        clipped_ += std::abs(excess) > 1;
      }
    }
    elements_ += tensor.size();
  }

  /// The model's own, for a tensor that it has rescaled in ways that its file does not state.
  void add_codes(const Tensor& tensor) {
    for (const std::uint8_t code : tensor.values<std::uint8_t>())
      clipped_ += (code == 0 || code == UINT8_MAX) && code != codes_.zero_point;
    elements_ += tensor.size();
  }

  double share() const {
    return static_cast<double>(clipped_) /
           static_cast<double>(std::max<std::int64_t>(elements_, 1));
  }

  bool is_felt() const {
    // Rounding to 8 bits leaves about 35 dB.
    constexpr double kFeltDecibels = 20;
    constexpr double kFeltShare = 0.02;
    return clipped_ > 0 &&
           (power_ > 0 ? sqnr_of(power_, lost_power_) < kFeltDecibels : share() > kFeltShare);
  }

 private:
  Quantization codes_;
  std::vector<float> factors_;
  double power_ = 0;
  double lost_power_ = 0;
  std::int64_t clipped_ = 0;
  std::int64_t elements_ = 0;
};

/// The meters of a model's quantized tensors, by the original's names.
struct ClippingMeters {
  ClippingMeters(const Graph& original, const Graph& candidate) {
    std::set<std::string> names;
    for (const GraphInput& input : original.inputs()) names.insert(input.name);
    for_each_node(original, [&](const Node& node) {
      for (const Value* output : node.outputs()) names.insert(output->origin.tensor);
    });
    for_each_node(candidate, [&](const Node& node) {
      const std::optional<Quantization> codes = written_quantization(node);
      if (!codes || node.output()->type.element != ElementType::U8) return;
      const ValueOrigin& origin = node.output()->origin;
      // A rescaled tensor has endings such as "/smoothed".
      std::string name = origin.tensor;
      while (!names.contains(name) && name.find('/') != std::string::npos)
        name.resize(name.rfind('/'));
      if (name.empty() || !names.contains(name)) return;
      if (name == origin.tensor) {
        of_values.try_emplace(name, *codes, origin.channel_scale);
      } else {
        of_codes.try_emplace(&node, name, ClippingMeter(*codes, {}));
      }
    });
  }

  std::map<std::string, ClippingMeter, std::less<>> of_values;
  std::map<const Node*, std::pair<std::string, ClippingMeter>> of_codes;
};

}  // namespace

std::vector<Clipping> find_clipping(const Model& original, const Model& candidate,
                                    const SampleSeries& samples, const StateLinks& state,
                                    const JobContext& context) {
  constexpr std::size_t kSamples = 16;
  Runner exact(clone(original), {context.threads}, state);
  Runner rounded(clone(candidate), {.threads = context.threads, .observes_fallback = true}, state);
  ClippingMeters meters(exact.graph(), rounded.graph());
  const auto add_values = [&](const std::string& name, const Datum& datum) {
    const auto meter = meters.of_values.find(name);
    if (meter != meters.of_values.end() && datum.is_tensor())
      meter->second.add_values(datum.tensor());
  };
  const RunObserver see_values = [&](const Node& node, std::span<Datum* const> outputs, auto) {
    for (std::size_t i = 0; i < outputs.size(); ++i)
      add_values(node.output(i)->origin.tensor, *outputs[i]);
  };
  const RunObserver see_codes = [&](const Node& node, std::span<Datum* const> outputs, auto) {
    const auto meter = meters.of_codes.find(&node);
    if (meter != meters.of_codes.end()) meter->second.second.add_codes(outputs[0]->tensor());
  };
  const std::size_t count = std::min(samples.size, kSamples);
  for (std::size_t i = 0; i < count; ++i) {
    const Sample sample = samples.read(state.empty() ? i * samples.size / count : i);
    for (const auto& [name, datum] : exact.feed_for(sample)) add_values(name, datum);
    if (!meters.of_values.empty()) exact.run(sample, see_values);
    if (!meters.of_codes.empty()) rounded.run(sample, see_codes);
    context.progress("looking for clipping", i + 1, count);
  }
  std::map<std::string, double> shares;
  const auto add_if_felt = [&](const std::string& name, const ClippingMeter& meter) {
    if (meter.is_felt()) shares[name] = std::max(shares[name], meter.share());
  };
  for (const auto& [name, meter] : meters.of_values) add_if_felt(name, meter);
  for (const auto& [node, entry] : meters.of_codes) add_if_felt(entry.first, entry.second);
  std::vector<Clipping> found;
  for (const auto& [name, share] : shares) found.push_back({name, share});
  std::ranges::stable_sort(found, std::greater(), &Clipping::share);
  return found;
}

std::vector<std::string> in_words(const std::vector<Clipping>& clipped) {
  constexpr std::size_t kShown = 3;
  std::vector<std::string> lines;
  for (const auto& [tensor, share] : std::span(clipped).first(std::min(kShown, clipped.size()))) {
    lines.push_back(
        formatted("the tensor {} is clipped: {:.2g}% of its values lie outside its range",
                  quote(tensor), 100 * share));
  }
  if (clipped.size() > kShown)
    lines.push_back(formatted("{} more are clipped", clipped.size() - kShown));
  if (!clipped.empty()) lines.emplace_back("to avoid clipping, calibrate on samples like these");
  return lines;
}

}  // namespace ingot
