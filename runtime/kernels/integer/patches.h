// The rows of a convolution's matrix product: for each output position, the bytes under its window,
// tap by tap. They are gathered for one band of positions at a time.
#pragma once

#include "ir/ops/convolution/conv.h"
#include "runtime/kernels/integer/tile.h"

namespace ingot::integer {

class Patches {
 public:
  /// Short runs are copied in this fixed size, so a gathered row needs as much room after it.
  static constexpr std::int64_t kSlack = 32;

  /// The data is [images, ..., channels], and a tap takes `depth` of the channels.
  Patches(Geometry geometry, std::int64_t images, std::int64_t channels, std::int64_t depth);

  std::int64_t count() const { return count_; }
  std::int64_t length() const { return std::ssize(lines_) * geometry_.kernel.back() * depth_; }

  /// Whether each patch is just the input's position of the same number.
  bool are_pointwise() const { return are_pointwise_; }

  /// The patches of a tile's rows as they lie in the data, if they are pointwise.
  Rows<const std::byte> in_place(const std::byte* data, const SumTile& tile,
                                 std::int64_t group) const {
    return {data + (tile.first_row * channels_) + (group * depth_), channels_};
  }

  void gather(const std::byte* data, std::byte padding, const SumTile& tile, std::int64_t group,
              Rows<std::byte> patches) const;

 private:
  /// Some neighbouring positions along the last axis, and the taps along that axis.
  struct Stretch {
    const std::byte* line;  ///< Of the input; null for padding.
    const std::byte* data_end;
    std::byte padding;
    std::int64_t begin;
    std::int64_t end;
    Rows<std::byte> patches;
  };

  std::optional<std::int64_t> source_line(std::int64_t output_line, const Extents& tap) const;
  void gather_stretch(const Stretch& stretch) const;
  void gather_tap_by_tap(const Stretch& stretch, std::int64_t begin, std::int64_t end) const;

  Geometry geometry_;
  std::int64_t channels_;
  std::int64_t depth_;
  std::int64_t count_;
  std::int64_t data_size_;
  bool are_pointwise_;
  std::vector<Extents> lines_;  ///< The taps in all axes but the last.
  /// The positions along the last axis whose taps are one run of bytes.
  std::int64_t whole_begin_ = 0;
  std::int64_t whole_end_ = 0;
};

}  // namespace ingot::integer
