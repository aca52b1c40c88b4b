// Exact integer sums for a convolution in channels-last layout, of which a matrix product is the
// simplest case.
#pragma once

#include "runtime/kernels/integer/packed_weights.h"
#include "runtime/kernels/integer/patches.h"
#include "runtime/kernels/integer/tile_grid.h"

namespace ingot::integer {

class Product {
 public:
  /// The shapes are in ONNX's order, though the data is stored with its channels last. `widens`
  /// says that the weights are i16.
  Product(const Conv& conv, const Extents& data, const Extents& weights, bool widens);

  /// [rows, depth] times [depth, channels].
  Product(std::int64_t rows, std::int64_t depth, std::int64_t channels, bool widens)
      : Product(Conv{}, {1, depth, rows}, {channels, depth, 1}, widens) {}

  std::size_t scratch_bytes() const { return thread_count() * workspace_bytes(); }

  /// There is one zero point, or for a matrix one for each row.
  void run(Codes data, std::span<const std::int32_t> zero_points, const PackedWeights& weights,
           std::byte* scratch, const SumSink& sink) const;

 private:
  /// One thread's memory.
  struct Workspace {
    Rows<std::byte> bytes;
    Rows<std::byte> words;
    Rows<std::int32_t> sums;
  };

  std::int64_t band_rows() const;
  std::int64_t workspace_bytes() const;
  Workspace workspace(std::byte* scratch) const;
  Rows<const std::byte> byte_rows(Codes data, const SumTile& tile, std::int64_t group,
                                  const Workspace& space) const;
  void read_band(Codes data, std::span<const std::int32_t> zero_points, const SumTile& tile,
                 std::int64_t group, const Workspace& space) const;
  void multiply(Rows<const std::byte> data, int zero_point, const PackedWeights& weights,
                const SumTile& tile, std::int64_t group) const;

  bool is_depthwise_;
  bool widens_;
  /// A depthwise layer counts as one group, whose patches hold all channels.
  std::int64_t groups_;
  std::int64_t group_channels_;
  Patches patches_;
  bool gathers_;
  TileGrid grid_;
  /// The strides of the workspace, which are 0 for what is not needed.
  std::int64_t bytes_stride_;
  std::int64_t words_stride_;
  std::int64_t sums_stride_;
};

}  // namespace ingot::integer
