// The arithmetic with which kernels cut up their work and their memory. Nothing here is negative.
#pragma once

#include "ir/tensor.h"

namespace ingot {

constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit * unit;
}

/// Rounds up, so that what follows in scratch memory is at kTensorAlignment too.
constexpr std::int64_t aligned_size(std::int64_t bytes) {
  return round_up(bytes, kTensorAlignment);
}

/// The size of the fewest pieces of at most `most` that hold `count`, if they are about equal. It
/// is rounded up to whole units.
constexpr std::int64_t even_piece(std::int64_t count, std::int64_t most, std::int64_t unit = 1) {
  const std::int64_t pieces = (count + most - 1) / most;
  return round_up((count + pieces - 1) / pieces, unit);
}

struct IndexRange {
  std::int64_t begin;
  std::int64_t end;

  std::int64_t size() const { return end - begin; }

  /// One of `parts` parts of [0, count), whose sizes differ by at most one.
  static IndexRange part(std::int64_t count, std::int64_t parts, std::int64_t index) {
    return {count * index / parts, count * (index + 1) / parts};
  }
};

/// Rows of numbers, `stride` elements apart.
template <class T>
struct Strided {
  T* data = nullptr;
  std::int64_t stride = 0;

  T* operator[](std::int64_t row) const { return data + (row * stride); }
};

}  // namespace ingot
