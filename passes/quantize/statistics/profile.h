// What calibration learned about a model's activations, in memory that does not grow with the
// number of samples.
#pragma once

#include <map>
#include <optional>

#include "ir/masks.h"
#include "ir/tensor.h"
#include "passes/quantize/statistics/histogram.h"

namespace ingot {

/// Below this, a scale times another would no longer be a normal float.
inline constexpr float kSmallestMagnitude = 1e-15F;

struct Interval {
  float low = 0;
  float high = 0;

  float magnitude() const { return std::max(-low, high); }
  Interval joined(const Interval& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  bool operator==(const Interval&) const = default;
};

struct ChannelStatistics {
  Interval range;
  double mean = 0;
  double mean_square = 0;

  double variance() const { return std::max(mean_square - (mean * mean), 0.0); }
};

struct TensorStatistics {
  /// Of the values that are no masks, infinities or NaN.
  Interval range;
  std::int64_t elements = 0;
  /// Empty if nothing but the range is known.
  Histogram histogram;

  /// 1, or -1 for the last.
  std::int64_t channel_axis = 1;
  /// Empty if their number varied or if there were masks.
  std::vector<ChannelStatistics> channels;
  /// Where the channels are the last axis: the range of a typical row, as the squared mean of the
  /// square roots of the rows' bounds, which a few extreme rows hardly move.
  Interval typical_row;
  /// There too: the mean of one over a row's width, in which quiet rows weigh most. A row of zeros
  /// counts as 0.
  double row_fineness = 0;
  /// Above 1, the range is what was seen times this, as new data is likely to pass it.
  float headroom = 1;
  /// Its channels were scaled with no regard for clipping, so its rows need their own ranges.
  bool is_equalized_for_rows = false;

  /// The range is the user's own, to be used as it is.
  bool is_fixed = false;

  /// Of an f32 tensor. Nothing if no value can set a range.
  static std::optional<TensorStatistics> of(const Tensor& tensor, std::int64_t channel_axis);

  /// A fixed range wins over a measured one.
  void merge(const TensorStatistics& other);
};

/// By the name of the original tensor.
using Profile = std::map<std::string, TensorStatistics>;

/// The name with this ending, as often as it takes to be new to the profile.
std::string unused_name(const Profile& profile, std::string tensor, std::string_view ending);

/// Adds the entry, or merges it into the one that is there.
void merge_into(Profile& profile, const std::string& tensor, const TensorStatistics& statistics);

}  // namespace ingot
