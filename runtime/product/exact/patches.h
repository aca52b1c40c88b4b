// The rows of a convolution's matrix product: for each output position, the bytes under its window,
// tap by tap. They are gathered for one band of positions at a time.
#pragma once

#include "ir/ops/convolution/conv.h"
#include "runtime/product/exact/sums.h"

namespace ingot {

/// The line of the input, counted through all images, that a line of the output reads at a tap in
/// all axes but the last. Nothing for padding.
std::optional<std::int64_t> source_line(const Geometry& geometry, std::int64_t output_line,
                                        std::span<const std::int64_t> tap);

}  // namespace ingot

namespace ingot::integer {

class Patches {
 public:
  /// Short runs are copied in pieces of this size, so a gathered row needs as much room after it.
  static constexpr std::int64_t kSlack = 16;

  /// The data is [images, ..., channels], and a tap takes `depth` of the channels.
  Patches(Geometry geometry, std::int64_t images, std::int64_t channels, std::int64_t depth);

  std::int64_t count() const { return count_; }
  std::int64_t length() const { return std::ssize(lines_) * geometry_.kernel.back() * depth_; }

  /// Whether each patch is just the input's position of the same number.
  bool are_pointwise() const { return are_pointwise_; }

  /// The patches from this row on as they lie in the data, if they are pointwise.
  Strided<const std::byte> in_place(const std::byte* data, std::int64_t row,
                                    std::int64_t group) const {
    return {data + (row * channels_) + (group * depth_), channels_};
  }

  void gather(const std::byte* data, std::byte padding, IndexRange rows, std::int64_t group,
              Strided<std::byte> patches) const;

 private:
  /// Taps along the last axis that lie side by side in the data: all of them, or each alone.
  struct Run {
    std::int64_t first_tap;
    std::int64_t taps;
    /// The positions for which none of them is padding.
    std::int64_t inside_begin;
    std::int64_t inside_end;
  };

  /// Some neighbouring positions along the last axis, and one line of the input under them.
  struct Stretch {
    const std::byte* line;  ///< Null for padding.
    const std::byte* data_end;
    std::byte padding;
    std::int64_t begin;
    std::int64_t end;
    Strided<std::byte> patches;
  };

  void gather_edge(const Stretch& stretch, const Run& run, std::int64_t position) const;
  void gather_run(const Stretch& stretch, const Run& run) const;

  Geometry geometry_;
  std::int64_t channels_;
  std::int64_t depth_;
  std::int64_t count_;
  std::int64_t data_size_;
  bool are_pointwise_;
  std::vector<Extents> lines_;  ///< The taps in all axes but the last.
  std::vector<Run> runs_;
};

}  // namespace ingot::integer
