// Any integer weights, for the fastest tile that is exact on them. One copy serves every shape of
// the data.
#pragma once

#include "ir/partial_sums.h"
#include "runtime/product/exact/codes.h"
#include "runtime/product/weights.h"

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
  /// With `allows_bytes`, which needs u8 data with one zero point, symmetric weights stay bytes if
  /// the CPU has VNNI or they prove to keep the bound of ir/partial_sums.h. Otherwise they become
  /// s16, less their zero point.
  PackedWeights(const WeightSource& source, bool allows_bytes);

  /// For bytes, the steps that may be added in 16 bits, and with VNNI the most. For s16 it is 0.
  int pairs_in_run() const { return pairs_in_run_; }

  const gemm::Weights& group(std::int64_t index) const { return groups_[index]; }

  /// For bytes, the sum of each of a group's channels.
  const std::int32_t* totals(std::int64_t group) const {
    return totals_[group].bits<std::int32_t>().data();
  }

  /// Depthwise weights are no panels, but [taps, channels].
  const std::int16_t* depthwise() const { return depthwise_.bits<std::int16_t>().data(); }

 private:
  bool pack_bytes(const WeightSource& source);

  int pairs_in_run_ = 0;
  std::vector<gemm::Weights> groups_;
  std::vector<Tensor> totals_;
  Tensor depthwise_;
};

}  // namespace ingot::integer
