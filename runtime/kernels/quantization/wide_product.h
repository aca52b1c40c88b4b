// Exact integer sums for a convolution in channels-last layout, of which a matrix product is the
// simplest case. The result is a matrix with one row for each output position.
#pragma once

#include <functional>

#include "ir/ops/convolution/conv.h"
#include "runtime/kernels/quantization/wide_loops.h"
#include "runtime/kernels/quantization/wide_weights.h"

namespace ingot {

/// A finished part of the result. Its rows of sums follow each other without gaps.
struct SumTile {
  std::int64_t first_row;
  std::int64_t row_count;
  std::int64_t first_channel;
  std::int64_t channel_count;
  Rows<std::int32_t> sums;
};

/// Called once for each tile, from several threads. It may overwrite the sums.
using SumSink = std::function<void(const SumTile&)>;

class WideProduct {
 public:
  /// The shapes are in ONNX's order, though the data is stored with its channels last.
  WideProduct(const Conv& conv, const Extents& data, const Extents& weights);

  /// [rows, depth] times [depth, channels].
  WideProduct(std::int64_t rows, std::int64_t depth, std::int64_t channels)
      : WideProduct(Conv{}, {1, depth, rows}, {channels, depth, 1}) {}

  std::int64_t rows() const { return rows_; }
  std::int64_t channels() const { return channels_; }
  std::size_t scratch_bytes() const;

  /// There is one zero point, or one for each position of the input.
  void run(Codes data, std::span<const std::int32_t> zero_points, const WideWeights& weights,
           std::byte* scratch, const SumSink& sink) const;

 private:
  /// One thread's memory.
  struct Workspace {
    const std::int16_t** taps;
    std::int16_t* patches;
    std::int32_t* sums;
  };

  void choose_tiles();
  void widen(Codes data, std::span<const std::int32_t> zero_points, std::int16_t* wide) const;
  void find_taps(const std::int16_t* wide, std::int64_t row, const std::int16_t** taps) const;
  Rows<const std::int16_t> gather_patches(const std::int16_t* wide, const SumTile& tile,
                                          std::int64_t group, const Workspace& space) const;
  void multiply(const std::int16_t* wide, const WideWeights& weights, const SumTile& tile,
                const Workspace& space) const;

  Geometry geometry_;
  std::int64_t groups_;
  std::int64_t input_channels_;
  std::int64_t input_size_;
  std::int64_t channels_;
  std::int64_t rows_;
  std::int64_t tap_count_;
  std::int64_t depth_;  ///< The terms of one sum.
  bool is_depthwise_;
  bool is_pointwise_;  ///< The input's rows are the patches.

  std::int64_t tile_rows_ = 0;
  std::int64_t tile_channels_ = 0;

  std::size_t wide_bytes_ = 0;
  std::size_t taps_bytes_ = 0;
  std::size_t patches_bytes_ = 0;
  std::size_t sums_bytes_ = 0;
};

/// The size, rounded up so that what follows it in scratch memory is aligned too.
inline std::size_t aligned_bytes(std::size_t bytes) {
  return (bytes + kTensorAlignment - 1) / kTensorAlignment * kTensorAlignment;
}

}  // namespace ingot
