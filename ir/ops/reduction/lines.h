// The walk of the operators that treat each line along one axis by itself.
#pragma once

#include "ir/extents.h"

namespace ingot {

/// One line of a tensor that is seen as [outer, size, inner].
struct Line {
  std::int64_t outer;
  std::int64_t inner;
  std::int64_t stride;

  /// Where its element `i` is, in a tensor whose axis has this size.
  std::int64_t offset(std::int64_t i, std::int64_t size) const {
    return (((outer * size) + i) * stride) + inner;
  }
};

template <class Visit>
void for_each_line(const AxisSplit& split, const Visit& visit) {
  if (split.size == 0 || split.inner == 0) return;
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t inner = 0; inner < split.inner; ++inner) {
      visit(Line{outer, inner, split.inner});
    }
  }
}

}  // namespace ingot
