// Chooses the factors of channels, by the noise that quantization is expected to add.
#pragma once

#include "passes/quantize/layers.h"
#include "passes/quantize/options.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// A layer, and the channels of its data.
struct ChannelReader {
  Layer layer;
  const TensorStatistics* data;
  /// For each channel, the index of its factor.
  std::vector<std::size_t> factor_of;
  /// Each row gets its own range at run time, so nothing is clipped.
  bool scales_rows;
};

struct ChannelFactors {
  /// Positive. The data is multiplied by them.
  std::vector<double> factors;
  /// The expected SQNR of the readers' outputs, with the factors and without.
  double decibels = 0;
  double plain_decibels = 0;
  /// For the scaled data: see TensorStatistics.
  float headroom = 1;
};

ChannelFactors choose_factors(const std::vector<ChannelReader>& readers, std::size_t factor_count,
                              const QuantizeOptions& options);

}  // namespace ingot
