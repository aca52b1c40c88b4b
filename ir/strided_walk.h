#pragma once

#include "ir/extents.h"

namespace ingot {

/// A row-major walk through strides, in as few axes as possible, and in at least one.
struct StridedWalk {
  StridedWalk(const Extents& all_extents, const Extents& all_strides) {
    for (std::size_t axis = 0; axis < all_extents.size(); ++axis) {
      if (all_extents[axis] == 1) continue;
      if (!extents.empty() && strides.back() == all_strides[axis] * all_extents[axis]) {
        extents.back() *= all_extents[axis];
        strides.back() = all_strides[axis];
      } else {
        extents.push_back(all_extents[axis]);
        strides.push_back(all_strides[axis]);
      }
    }
    if (extents.empty()) extents = strides = {1};
  }
  Extents extents;
  Extents strides;
};

}  // namespace ingot
