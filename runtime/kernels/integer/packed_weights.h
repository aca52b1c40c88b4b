// Integer weights in the panels that panel_loops.h reads. One copy serves every shape of the data.
#pragma once

#include "ir/partial_sums.h"
#include "runtime/kernels/integer/panel_loops.h"
#include "runtime/kernels/quantization/codes.h"

namespace ingot::integer {

struct WeightSource {
  Codes codes;
  WeightLayout layout;
  /// One, or one for each channel.
  std::span<const std::int32_t> zero_points;
  std::int64_t groups = 1;

  /// Whether each group has one input and one output channel.
  bool is_depthwise() const { return groups > 1 && layout.channels == groups && layout.depth == 1; }
};

class PackedWeights {
 public:
  /// With `allows_bytes`, which needs u8 data with one zero point, the weights stay bytes if they
  /// prove to keep the bound of ir/partial_sums.h. Otherwise they become i16, less their zero
  /// point.
  PackedWeights(const WeightSource& source, bool allows_bytes);

  /// As in PanelProduct.
  int pairs_in_run() const { return pairs_in_run_; }
  std::int64_t steps() const { return steps_; }

  /// The panels of a group, from one of its channels that starts a panel.
  const std::byte* panels(std::int64_t group, std::int64_t channel) const {
    return values_.data() + (((group * padded_channels_) + channel) * steps_ * kStepBytes);
  }

  /// For bytes, the sum of each channel's weights, from the same place on.
  const std::int32_t* totals(std::int64_t group, std::int64_t channel) const {
    return &totals_[(group * padded_channels_) + channel];
  }

  /// Depthwise weights are no panels, but [taps, channels].
  const std::int16_t* depthwise() const { return values_.bits<std::int16_t>().data(); }

 private:
  /// Fills the panels with `T`, and calls `keep(panel, place)` on each until that returns false.
  template <class T, class Keep>
  bool pack(const WeightSource& source, const Keep& keep);
  bool pack_bytes(const WeightSource& source);
  void pack_depthwise(const WeightSource& source);

  int pairs_in_run_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t padded_channels_;  ///< In each group.
  Tensor values_;
  std::vector<std::int32_t> totals_;
};

}  // namespace ingot::integer
