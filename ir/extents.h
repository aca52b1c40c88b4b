// Shapes whose every size is a number, and walks over their indices.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ingot {

using Extents = std::vector<std::int64_t>;

/// Output axis i of a transposition is input axis `permutation[i]`.
using Permutation = std::vector<std::int64_t>;

/// These raise Invalid on overflow.
std::int64_t checked_add(std::int64_t a, std::int64_t b);
std::int64_t checked_multiply(std::int64_t a, std::int64_t b);

/// Rounds towards negative infinity. Raises Invalid for a divisor of zero.
std::int64_t floor_divide(std::int64_t a, std::int64_t b);
std::int64_t ceil_divide(std::int64_t a, std::int64_t b);

/// Raises Invalid for a negative size and on overflow.
std::int64_t element_count(std::span<const std::int64_t> extents);

/// The number of elements in the axes [first, last).
std::int64_t element_count(std::span<const std::int64_t> extents, std::int64_t first,
                           std::int64_t last);

/// Row-major strides, in elements.
Extents strides_of(std::span<const std::int64_t> extents);

/// Strides that read a row-major `source` as if it were broadcast to `target`.
Extents broadcast_strides(const Extents& source, const Extents& target);

/// Maps an axis in [-rank, rank) to [0, rank), and raises Invalid for any other.
std::int64_t normalize_axis(std::int64_t axis, std::int64_t rank);

/// The same for each axis, in the order given. Raises Invalid if one repeats.
std::vector<std::int64_t> normalize_axes(std::span<const std::int64_t> axes, std::int64_t rank);

/// Steps `index` through `extents` in row-major order. After the last it wraps and returns false.
inline bool next_index(std::span<std::int64_t> index, std::span<const std::int64_t> extents) {
  for (std::size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < extents[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

/// Calls `visit(index)` for every index in row-major order: once for a scalar, never if empty.
template <class Visit>
void for_each_index(std::span<const std::int64_t> extents, const Visit& visit) {
  if (element_count(extents) == 0) return;
  Extents index(extents.size());
  for (bool more = true; more; more = next_index(index, extents)) visit(index);
}

inline std::int64_t offset_of(std::span<const std::int64_t> index,
                              std::span<const std::int64_t> strides) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

/// A shape seen as [outer, size, inner] around one normalized axis.
struct AxisSplit {
  AxisSplit(std::span<const std::int64_t> extents, std::int64_t axis);
  std::int64_t outer;
  std::int64_t size;
  std::int64_t inner;
};

Permutation identity_permutation(std::int64_t rank);
Permutation inverse(const Permutation& permutation);

/// Moves axis 1 to the end.
Permutation to_channels_last(std::int64_t rank);
Permutation to_channels_first(std::int64_t rank);

template <class T>
std::vector<T> permute(const std::vector<T>& items, const Permutation& permutation) {
  std::vector<T> result;
  result.reserve(permutation.size());
  for (const std::int64_t axis : permutation) result.push_back(items.at(axis));
  return result;
}

}  // namespace ingot
