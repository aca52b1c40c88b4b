#include "ir/extents.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace ingot {

std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "a size overflows: {} + {}", a, b);
  return sum;
}

std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), "a size overflows: {} * {}", a, b);
  return product;
}

std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
  require(b != 0, "a size is divided by zero");
  if (b == -1) return checked_multiply(a, -1);
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

std::int64_t ceil_divide(std::int64_t a, std::int64_t b) {
  const std::int64_t floor = floor_divide(a, b);
  return b == -1 || a % b == 0 ? floor : floor + 1;
}

std::int64_t element_count(std::span<const std::int64_t> extents) {
  // The other sizes must fit even beside a zero, because kernels multiply subsets of them.
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t extent : extents) {
    require(extent >= 0, "a tensor cannot have the size {}", extent);
    empty = empty || extent == 0;
    count = checked_multiply(count, std::max<std::int64_t>(extent, 1));
  }
  return empty ? 0 : count;
}

std::int64_t element_count(std::span<const std::int64_t> extents, std::int64_t first,
                           std::int64_t last) {
  return element_count(extents.subspan(first, last - first));
}

Extents strides_of(std::span<const std::int64_t> extents) {
  Extents strides(extents.size(), 1);
  for (std::size_t axis = extents.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * extents[axis];
  }
  return strides;
}

Extents broadcast_strides(const Extents& source, const Extents& target) {
  require(source.size() <= target.size(), "{} does not broadcast to {}", source, target);
  Extents strides = strides_of(source);
  const std::size_t added = target.size() - source.size();
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    require(source[axis] == 1 || source[axis] == target[axis + added],
            "{} does not broadcast to {}", source, target);
    if (source[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), added, 0);
  return strides;
}

std::int64_t normalize_axis(std::int64_t axis, std::int64_t rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

std::vector<std::int64_t> normalize_axes(std::span<const std::int64_t> axes, std::int64_t rank) {
  std::vector<std::int64_t> result;
  for (const std::int64_t axis : axes) {
    const std::int64_t normal = normalize_axis(axis, rank);
    require(std::ranges::find(result, normal) == result.end(), "axis {} is listed twice", normal);
    result.push_back(normal);
  }
  return result;
}

AxisSplit::AxisSplit(std::span<const std::int64_t> extents, std::int64_t axis)
    : outer(element_count(extents.first(axis))),
      size(extents[axis]),
      inner(element_count(extents.subspan(axis + 1))) {}

Permutation identity_permutation(std::int64_t rank) {
  Permutation permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  return permutation;
}

Permutation inverse(const Permutation& permutation) {
  Permutation result(permutation.size());
  for (std::int64_t axis = 0; axis < std::ssize(permutation); ++axis) {
    result.at(permutation[axis]) = axis;
  }
  return result;
}

Permutation to_channels_last(std::int64_t rank) {
  Permutation permutation = identity_permutation(rank);
  if (rank > 2) std::rotate(permutation.begin() + 1, permutation.begin() + 2, permutation.end());
  return permutation;
}

Permutation to_channels_first(std::int64_t rank) { return inverse(to_channels_last(rank)); }

}  // namespace ingot
