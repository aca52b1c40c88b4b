// The sliding window of convolution and pooling. Lists have one entry per spatial axis.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class AutoPad { NotSet, Valid, SameUpper, SameLower };

constexpr auto names_of(AutoPad /*pad*/) {
  return std::to_array<std::string_view>({"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

/// What happens where the last window does not fit into the padded input.
enum class Overhang {
  /// It is dropped, and at least one must fit, as in a convolution.
  None,
  /// It is dropped, unless it is the only one and reaches less than a stride too far.
  FirstOnly,
  /// It is kept, as in a pool with `ceil_mode`.
  Kept,
};

/// A window on an input of known size, with every default filled in. The last window of a pool may
/// reach beyond `pads_end`.
struct Geometry {
  Extents input;
  Extents kernel;
  Extents strides;
  Extents dilations;
  Extents pads_begin;
  Extents pads_end;
  Extents output;

  std::int64_t rank() const { return std::ssize(input); }

  /// The distance from a window's first element to just past its last.
  std::int64_t reach(std::int64_t axis) const { return ((kernel[axis] - 1) * dilations[axis]) + 1; }

  /// Where a tap of the window at `position` falls in the input. It is outside for padding.
  std::int64_t source(std::int64_t axis, std::int64_t position, std::int64_t tap) const {
    return (position * strides[axis]) + (tap * dilations[axis]) - pads_begin[axis];
  }

  /// The same in all axes, as an offset into one channel of the input, or -1 for padding.
  std::int64_t source_offset(std::span<const std::int64_t> position,
                             std::span<const std::int64_t> tap) const;
};

/// The attributes as ONNX has them: an empty list means the default.
struct Window {
  AutoPad auto_pad = AutoPad::NotSet;
  Extents kernel_shape;
  Extents strides;
  Extents dilations;
  Extents pads;  ///< All beginnings, then all ends. Ignored unless `auto_pad` is NotSet.

  static void fields(auto& self, auto& visit) {
    visit("auto_pad", self.auto_pad);
    visit("kernel_shape", self.kernel_shape);
    visit("strides", self.strides);
    visit("dilations", self.dilations);
    visit("pads", self.pads);
  }

  /// Raises Invalid unless the attributes suit this many spatial axes.
  void check(std::int64_t rank) const;

  /// Checks the attributes, and that the kernel fits. All three lists are spatial sizes only.
  Dims output_dims(const Dims& input, const Dims& kernel, Overhang overhang = Overhang::None) const;
  Geometry resolve(const Extents& input, const Extents& kernel,
                   Overhang overhang = Overhang::None) const;
};

/// The sizes after batch and channels.
template <class T>
std::vector<T> spatial(const std::vector<T>& shape) {
  return {shape.begin() + 2, shape.end()};
}

/// The shape [batch, channels, sizes...].
template <class T>
std::vector<T> with_spatial(const T& batch, const T& channels, std::vector<T> sizes) {
  sizes.insert(sizes.begin(), {batch, channels});
  return sizes;
}

}  // namespace ingot
