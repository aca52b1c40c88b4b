#include "passes/quantize/statistics/profile.h"

#include <Eigen/Core>
#include <cmath>

namespace ingot {
namespace {

using Values = Eigen::Map<const Eigen::ArrayXf>;

/// Sums stay in f32 for this many values, which keeps five digits.
constexpr std::int64_t kSummedAtOnce = 256;

/// The channels hold sums in place of means.
void add_planes(const float* values, const AxisSplit& split, TensorStatistics& result) {
  constexpr std::int64_t kPiece = 16 * kSummedAtOnce;
  for (std::int64_t plane = 0; plane < split.outer * split.size; ++plane) {
    ChannelStatistics& channel = result.channels[plane % split.size];
    for (std::int64_t first = 0; first < split.inner; first += kPiece) {
      const Values piece(values + (plane * split.inner) + first,
                         std::min(kPiece, split.inner - first));
      channel.range = channel.range.joined({piece.minCoeff(), piece.maxCoeff()});
      channel.mean += piece.sum();
      channel.mean_square += piece.square().sum();
    }
  }
}

/// The same where the channels are the last axis.
void add_rows(const float* values, const AxisSplit& split, TensorStatistics& result) {
  double low_roots = 0;
  double high_roots = 0;
  for (std::int64_t first = 0; first < split.outer; first += kSummedAtOnce) {
    Eigen::ArrayXf low = Values(values + (first * split.size), split.size);
    Eigen::ArrayXf high = low;
    Eigen::ArrayXf sum = Eigen::ArrayXf::Zero(split.size);
    Eigen::ArrayXf squares = sum;
    for (std::int64_t at = first; at < std::min(first + kSummedAtOnce, split.outer); ++at) {
      const Values row(values + (at * split.size), split.size);
      low = low.min(row);
      high = high.max(row);
      sum += row;
      squares += row.square();
      const double below = std::max(-row.minCoeff(), 0.0F);
      const double above = std::max(row.maxCoeff(), 0.0F);
      low_roots += std::sqrt(below);
      high_roots += std::sqrt(above);
      if (below + above > 0) result.row_fineness += 1 / ((below + above) * double(split.outer));
    }
    for (std::int64_t i = 0; i < split.size; ++i) {
      ChannelStatistics& channel = result.channels[i];
      channel = {channel.range.joined({low[i], high[i]}), channel.mean + sum[i],
                 channel.mean_square + squares[i]};
    }
  }
  const auto typical = [&](double roots) {
    return static_cast<float>(std::pow(roots / static_cast<double>(split.outer), 2));
  };
  result.typical_row = {-typical(low_roots), typical(high_roots)};
}

constexpr Interval kNoRange{kMaskMagnitude, -kMaskMagnitude};

Interval range_without_masks(std::span<const float> values) {
  Interval range = kNoRange;
  for (const float value : values) {
    if (std::abs(value) < kMaskMagnitude) range = range.joined({value, value});
  }
  return range;
}

}  // namespace

std::optional<TensorStatistics> TensorStatistics::of(const Tensor& tensor,
                                                     std::int64_t channel_axis) {
  if (tensor.size() == 0) return std::nullopt;
  const std::span<const float> values = tensor.values<float>();
  const Extents shape = tensor.rank() >= 2 ? tensor.shape() : Extents{1, tensor.size()};
  const AxisSplit split(shape, normalize_axis(channel_axis, std::ssize(shape)));
  TensorStatistics result{.range = kNoRange,
                          .elements = tensor.size(),
                          .channel_axis = channel_axis,
                          .channels = std::vector<ChannelStatistics>(split.size, {kNoRange})};
  (split.inner == 1 ? add_rows : add_planes)(values.data(), split, result);
  if (channel_axis != -1)
    std::tie(result.typical_row, result.row_fineness) = std::pair(Interval{}, 0);

  // A mask's square overflows, and NaN spreads to the sums.
  bool is_ordinary = true;
  for (ChannelStatistics& channel : result.channels) {
    channel.mean /= static_cast<double>(split.outer * split.inner);
    channel.mean_square /= static_cast<double>(split.outer * split.inner);
    result.range = result.range.joined(channel.range);
    is_ordinary = is_ordinary && std::isfinite(channel.mean_square);
  }
  if (!is_ordinary) {
    result = {range_without_masks(values), tensor.size(), {}, channel_axis};
    if (result.range == kNoRange) return std::nullopt;
  }
  result.histogram = Histogram::of(values, result.range.magnitude());
  return result;
}

void TensorStatistics::merge(const TensorStatistics& other) {
  if (is_fixed == other.is_fixed) {
    range = range.joined(other.range);
  } else if (other.is_fixed) {
    range = other.range;
    is_fixed = true;
  }
  if (other.elements == 0) return;
  if (elements == 0) {
    channel_axis = other.channel_axis;
    channels = other.channels;
  }
  elements += other.elements;
  histogram.merge(other.histogram);
  if (channel_axis != other.channel_axis || channels.size() != other.channels.size()) {
    channels.clear();
  }
  const double share = static_cast<double>(other.elements) / static_cast<double>(elements);
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const ChannelStatistics& theirs = other.channels[i];
    channels[i] = {channels[i].range.joined(theirs.range),
                   std::lerp(channels[i].mean, theirs.mean, share),
                   std::lerp(channels[i].mean_square, theirs.mean_square, share)};
  }
  const auto typical = [&](double ours, double theirs) {
    return static_cast<float>(std::pow(std::lerp(std::sqrt(ours), std::sqrt(theirs), share), 2));
  };
  row_fineness = channels.empty() ? 0 : std::lerp(row_fineness, other.row_fineness, share);
  typical_row = channels.empty() ? Interval{}
                                 : Interval{-typical(-typical_row.low, -other.typical_row.low),
                                            typical(typical_row.high, other.typical_row.high)};
}

std::string unused_name(const Profile& profile, std::string tensor, std::string_view ending) {
  do {
    tensor += ending;
  } while (profile.contains(tensor));
  return tensor;
}

void merge_into(Profile& profile, const std::string& tensor, const TensorStatistics& statistics) {
  const auto [entry, is_new] = profile.try_emplace(tensor, statistics);
  if (!is_new) entry->second.merge(statistics);
}

}  // namespace ingot
