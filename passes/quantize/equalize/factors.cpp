#include "passes/quantize/equalize/factors.h"

#include <cmath>

#include "passes/quantize/weights/matrix.h"

namespace ingot {
namespace {

double square(double x) { return x * x; }

double values_per_channel(const TensorStatistics& data) {
  return static_cast<double>(data.elements) / static_cast<double>(data.channels.size());
}

/// A new value passes the largest of n with a chance of 1 / n, and passes h times as much with a
/// chance of h^-index / n. The index is low where a few values hold all of the channel's power.
double tail_index(const ChannelStatistics& channel, double count) {
  // Fitted to how far new samples pass the channels' ranges in ResNet-18 and MobileNetV3.
  constexpr double kBase = 1.5;
  constexpr double kSlope = 1.2;
  // At 2, the expected squared error would be infinite.
  constexpr double kHeaviest = 2.5;
  const double peaks = count * channel.mean_square / square(channel.range.magnitude());
  return std::max(kBase + (kSlope * std::log(peaks)), kHeaviest);
}

/// Predicts the noise in one layer's output, as a share of its signal.
class NoiseModel {
 public:
  NoiseModel(const ChannelReader& reader, const QuantizeOptions& options)
      : reader_(reader),
        channels_(reader.data->channels),
        weights_(WeightMatrix::of(reader.layer, 1)),
        gains_(channels_.size()),
        shares_scale_(!options.per_channel),
        bounds_runs_(options.weight_range != WeightRange::Full && !reader.layer.is_depthwise()) {
    constexpr std::int64_t kProbedRows = 48;
    probed_rows_ = weights_.some_rows(weights_.groups > 1 ? weights_.rows() : kProbedRows);
    for (std::int64_t row = 0; row < weights_.rows(); ++row) {
      for_each_weight(
          row, [&](std::size_t channel, float weight) { gains_[channel] += square(weight); });
    }
    for (std::size_t i = 0; i < channels_.size(); ++i)
      signal_ += gains_[i] * channels_[i].variance();
  }

  /// The sum of the squares of the weights that each channel meets.
  const std::vector<double>& gains() const { return gains_; }

  double noise(std::span<const double> all_factors, double room) const {
    std::vector<double> factors;
    for (const std::size_t index : reader_.factor_of) factors.push_back(all_factors[index]);
    return signal_ > 0 ? (activation_noise(factors, room) + weight_noise(factors)) / signal_ : 0;
  }

 private:
  template <class Visit>
  void for_each_weight(std::int64_t row, const Visit& visit) const {
    const float* weight = weights_.row(row).data();
    const std::int64_t first = weights_.group_of(row) * weights_.depth;
    for (std::int64_t tap = 0; tap < weights_.taps(); ++tap) {
      for (std::int64_t i = 0; i < weights_.depth; ++i) visit(first + i, *weight++);
    }
  }

  /// How much of the tensor's range the codes of a row cover.
  double share_of_row() const {
    const auto [low, high] = reader_.data->range;
    return reader_.scales_rows ? 1 / std::max(reader_.data->row_fineness * (high - low), 1.0) : 1;
  }

  double activation_noise(const std::vector<double>& factors, double room) const {
    // Clipping errors have one sign and hit the values that matter most, so they count for more.
    constexpr double kClippingWeight = 10;
    double low = 0;
    double high = 0;
    for (std::size_t i = 0; i < channels_.size(); ++i) {
      low = std::min(low, room * factors[i] * channels_[i].range.low);
      high = std::max(high, room * factors[i] * channels_[i].range.high);
    }
    const double rounding = square((high - low) * share_of_row() / UINT8_MAX) / 12;
    const double count = values_per_channel(*reader_.data);
    double noise = 0;
    for (std::size_t i = 0; i < channels_.size(); ++i) {
      double power = std::min(rounding / square(factors[i]), channels_[i].mean_square);
      const double reach = channels_[i].range.magnitude();
      if (reach > 0 && !reader_.scales_rows) {
        const double headroom = std::max(-low, high) / (factors[i] * reach);
        const double tail = tail_index(channels_[i], count);
        power += kClippingWeight / count * 2 * square(reach) * std::pow(headroom, 2 - tail) /
                 ((tail - 1) * (tail - 2));
      }
      noise += gains_[i] * power;
    }
    return noise;
  }

  double weight_noise(const std::vector<double>& factors) const {
    // The sum that has to fit the codes in a run of 4 pairs, in multiples of the weights' rms.
    constexpr double kRunSum = 8;
    constexpr double kLeftByFeedback = 0.5;
    std::vector<double> steps;
    std::vector<double> input_powers;
    for (const std::int64_t row : probed_rows_) {
      double peak = 0;
      double energy = 0;
      double power = 0;
      for_each_weight(row, [&](std::size_t channel, float weight) {
        const double scaled = std::abs(weight) / factors[channel];
        peak = std::max(peak, scaled);
        energy += square(scaled);
        power += channels_[channel].variance() * square(factors[channel]);
      });
      const double run = bounds_runs_ ? kRunSum * std::sqrt(energy / double(weights_.length())) : 0;
      steps.push_back(std::max(peak, run) / INT8_MAX);
      input_powers.push_back(power);
    }
    if (shares_scale_) steps.assign(steps.size(), std::ranges::max(steps));
    double noise = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) noise += square(steps[i]) / 12 * input_powers[i];
    return kLeftByFeedback * noise * double(weights_.rows()) / double(steps.size());
  }

  const ChannelReader& reader_;
  const std::vector<ChannelStatistics>& channels_;
  WeightMatrix weights_;
  std::vector<double> gains_;
  std::vector<std::int64_t> probed_rows_;
  double signal_ = 0;
  bool shares_scale_;
  bool bounds_runs_;
};

/// For each factor: how far its channels reach, and the size of the weights that they meet.
struct Balance {
  std::vector<double> reach;
  std::vector<double> weight;
};

Balance balance_of(const std::vector<ChannelReader>& readers, const std::vector<NoiseModel>& models,
                   std::size_t count) {
  Balance balance{std::vector<double>(count), std::vector<double>(count)};
  std::vector<double> uses(count);
  for (std::size_t r = 0; r < readers.size(); ++r) {
    const std::vector<double>& gains = models[r].gains();
    double average = 0;
    for (const double gain : gains) average += gain / static_cast<double>(gains.size());
    for (std::size_t i = 0; i < gains.size(); ++i) {
      const std::size_t factor = readers[r].factor_of[i];
      balance.reach[factor] =
          std::max<double>(balance.reach[factor], readers[r].data->channels[i].range.magnitude());
      balance.weight[factor] += average > 0 ? gains[i] / average : 0;
      ++uses[factor];
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    balance.weight[i] = std::sqrt(balance.weight[i] / std::max(uses[i], 1.0));
  }
  return balance;
}

/// A `strength` of 1 makes all channels reach equally far, and 0 makes their weights equally large.
std::vector<double> factors_at(const Balance& balance, double strength) {
  // A channel that did little in calibration gets the room of one that does this share of the
  // average, which costs next to nothing and saves it from clipping when it wakes.
  constexpr double kLeastEffect = 0.25;
  constexpr double kLeastWeight = 1e-3;
  constexpr double kWidestFactor = 1e4;
  const std::size_t count = balance.reach.size();
  const double widest = std::ranges::max(balance.reach);
  double effect = 0;
  for (std::size_t i = 0; i < count; ++i)
    effect += balance.reach[i] * balance.weight[i] / double(count);
  std::vector<double> factors(count, 1);
  if (effect == 0) return factors;
  double mean = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double weight = std::max(balance.weight[i], kLeastWeight);
    const double reach =
        std::max(balance.reach[i], std::min(kLeastEffect * effect / weight, widest));
    factors[i] = ((1 - strength) * std::log(weight)) - (strength * std::log(reach));
    mean += factors[i] / static_cast<double>(count);
  }
  for (double& factor : factors) {
    factor = std::clamp(std::exp(factor - mean), 1 / kWidestFactor, kWidestFactor);
  }
  return factors;
}

}  // namespace

ChannelFactors choose_factors(const std::vector<ChannelReader>& readers, std::size_t factor_count,
                              const QuantizeOptions& options) {
  std::vector<NoiseModel> models;
  for (const ChannelReader& reader : readers) models.emplace_back(reader, options);
  const auto decibels = [&](const std::vector<double>& factors, double room) {
    double noise = 0;
    for (const NoiseModel& model : models) noise += model.noise(factors, room);
    return -10 * std::log10(noise / static_cast<double>(models.size()));
  };
  const Balance balance = balance_of(readers, models, factor_count);
  const auto best_with = [&](float room) {
    ChannelFactors best{std::vector<double>(factor_count, 1), 0, 0, room};
    best.decibels = best.plain_decibels = decibels(best.factors, room);
    for (const double strength : {0.3, 0.5, 0.7, 0.9}) {
      std::vector<double> factors = factors_at(balance, strength);
      const double tried = decibels(factors, room);
      if (tried > best.decibels) best = {std::move(factors), tried, best.plain_decibels, room};
    }
    return best;
  };
  // With few samples, channels that all touch the range would often pass it. Headroom mends that,
  // and is taken only where the factors, and not the headroom alone, then gain this much.
  constexpr double kLeastGainWithRoom = 3;
  // The estimate of clipping errs on the safe side, so a mild one is no reason.
  constexpr double kPoorWithoutRoom = 24;
  constexpr double kEnoughWithRoom = 20;
  ChannelFactors tight = best_with(1);
  if (tight.decibels > kPoorWithoutRoom) return tight;
  ChannelFactors roomy = tight;
  double to_beat = tight.decibels;
  for (const float room : {1.5F, 2.25F, 3.4F, 5.0F}) {
    ChannelFactors tried = best_with(room);
    to_beat = std::max(to_beat, tried.plain_decibels);
    if (tried.decibels > roomy.decibels) roomy = std::move(tried);
    if (roomy.decibels > std::max(kEnoughWithRoom, to_beat + kLeastGainWithRoom)) break;
  }
  roomy.plain_decibels = tight.plain_decibels;
  return roomy.decibels > to_beat + kLeastGainWithRoom ? roomy : tight;
}

}  // namespace ingot
