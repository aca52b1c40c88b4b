// Exact integer sums for any convolution in channels-last layout, of which a matrix product is the
// simplest case. It gathers and widens the rows that the driver cannot read where they lie.
#pragma once

#include "runtime/product/exact/packed_weights.h"
#include "runtime/product/exact/patches.h"
#include "runtime/product/split.h"

namespace ingot::integer {

class Product {
 public:
  /// The shapes are in ONNX's order, though the data is stored with its channels last. `widens`
  /// says that the weights are s16.
  Product(const Conv& conv, const Extents& data, const Extents& weights, bool widens);

  /// [rows, depth] times [depth, channels].
  Product(std::int64_t rows, std::int64_t depth, std::int64_t channels, bool widens)
      : Product(Conv{}, {1, depth, rows}, {channels, depth, 1}, widens) {}

  std::size_t scratch_bytes() const { return thread_count() * own_bytes(); }

  /// There is one zero point, or for a matrix one for each row.
  void run(Codes data, std::span<const std::int32_t> zero_points, const PackedWeights& weights,
           std::byte* scratch, const SumSink& sink) const;

 private:
  /// What one thread works with in a run.
  struct Job {
    Codes data;
    std::span<const std::int32_t> zero_points;
    const PackedWeights& weights;
    const SumSink& sink;
    Strided<std::byte> bytes;
    Strided<std::byte> words;
    Strided<std::int32_t> sums;
    std::span<std::int32_t> corrections;
  };

  std::int64_t most_band_rows() const;
  std::int64_t own_bytes() const;
  Strided<const std::byte> read_band(const Job& job, IndexRange band, std::int64_t group) const;
  void multiply_group(const Job& job, IndexRange rows, std::int64_t group, IndexRange panels) const;

  bool is_depthwise_;
  bool widens_;
  /// A depthwise layer counts as one group, whose patches hold all channels.
  std::int64_t groups_;
  std::int64_t group_channels_;
  Patches patches_;
  bool gathers_;
  std::int64_t band_rows_;
  /// The strides of a thread's memory, which are 0 for what is not needed.
  std::int64_t bytes_stride_;
  std::int64_t words_stride_;
  std::int64_t sums_stride_;
};

}  // namespace ingot::integer
