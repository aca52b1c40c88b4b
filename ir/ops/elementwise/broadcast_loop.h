// The walk over an output whose inputs are broadcast to it, for reference and fast kernels alike.
#pragma once

#include <algorithm>
#include <array>

#include "ir/extents.h"

namespace ingot {

/// Merges neighbouring axes that every input treats alike, so that runs are as long as they can be.
class BroadcastLoop {
 public:
  static constexpr std::size_t kMaxInputs = 3;
  using Offsets = std::array<std::int64_t, kMaxInputs>;

  /// Consecutive elements of the output, and where each input's first one is.
  struct Run {
    std::int64_t output;
    Offsets inputs;
    std::int64_t count;
  };

  BroadcastLoop(const Extents& output, const std::vector<Extents>& inputs);

  /// The number of elements in the output.
  std::int64_t size() const { return size_; }

  /// Within a run: 1 if the input advances, and 0 if it repeats one element.
  std::int64_t step(std::size_t input) const { return axes_.front().strides[input]; }

  /// Calls `visit(run)` for the output's elements [first, last). Allocates nothing.
  template <class Visit>
  void for_each_run(std::int64_t first, std::int64_t last, const Visit& visit) const {
    if (first >= last) return;
    Index index;
    Offsets row = seek(first, index);
    for (std::int64_t column = index[0]; first < last; column = 0) {
      Run run{first, row, std::min(axes_.front().extent - column, last - first)};
      for (std::size_t i = 0; i < kMaxInputs; ++i) run.inputs[i] += column * step(i);
      visit(run);
      first += run.count;
      next_row(index, row);
    }
  }

 private:
  struct Axis {
    std::int64_t extent;
    Offsets strides;
  };

  /// A merged axis has two elements or more, and their product fits 63 bits.
  using Index = std::array<std::int64_t, 63>;

  /// Fills in the index of an element, and gives the offsets at which its row starts.
  Offsets seek(std::int64_t element, Index& index) const;

  void next_row(Index& index, Offsets& row) const {
    for (std::size_t a = 1; a < axes_.size(); ++a) {
      const Axis& axis = axes_[a];
      const bool wraps = ++index[a] == axis.extent;
      const std::int64_t move = wraps ? 1 - axis.extent : 1;
      for (std::size_t i = 0; i < kMaxInputs; ++i) row[i] += move * axis.strides[i];
      if (!wraps) return;
      index[a] = 0;
    }
  }

  std::int64_t size_;
  std::vector<Axis> axes_;  ///< Innermost first, and never empty.
};

}  // namespace ingot
