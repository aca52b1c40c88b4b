// A way to read a tensor through strides, which an operator's reference and fast kernels share.
#pragma once

#include "ir/strided_copy.h"

namespace ingot {

/// The elements `source[offset + index . strides]`, for every index of `extents` in row-major
/// order.
struct StridedView {
  Extents extents;
  Extents strides;
  std::int64_t offset = 0;

  static StridedView transposing(const Extents& source, const Permutation& permutation) {
    return {permute(source, permutation), permute(strides_of(source), permutation)};
  }

  void copy(const Tensor& source, Tensor& target) const {
    strided_copy(source, offset, strides, extents, target);
  }
};

}  // namespace ingot
