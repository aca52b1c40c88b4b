#include <algorithm>
#include <cstring>

#include "ir/dispatch.h"
#include "runtime/kernels/movement/plane.h"

namespace ingot {
namespace {

/// Copies [Piece, 2 * Piece] bytes as two pieces that may overlap, which needs no call or loop.
template <std::size_t Piece>
void copy_short(std::byte* target, const std::byte* source, std::size_t bytes) {
  std::memcpy(target, source, Piece);
  std::memcpy(target + bytes - Piece, source + bytes - Piece, Piece);
}

/// A Piece of 0 stands for rows of any length.
template <class T, std::size_t Piece>
void copy_rows(Plane plane, const std::byte* source, std::byte* target) {
  const std::size_t bytes = plane.columns * sizeof(T);
  constexpr std::int64_t kWidth = sizeof(T);
  for (std::int64_t r = 0; r < plane.rows; ++r) {
    const std::byte* from = source + (r * plane.source_row * kWidth);
    std::byte* to = target + (r * plane.target_row * kWidth);
    if constexpr (Piece == 0) {
      std::memcpy(to, from, bytes);
    } else {
      copy_short<Piece>(to, from, bytes);
    }
  }
}

/// Step is `source_column` where the compiler can make use of it, and otherwise kAnyStep.
constexpr std::int64_t kAnyStep = 1;

template <class T, std::int64_t Step>
void pick_rows(Plane plane, const std::byte* source, std::byte* target) {
  const std::int64_t step = Step == kAnyStep ? plane.source_column : Step;
  for (std::int64_t r = 0; r < plane.rows; ++r) {
    const T* __restrict from = reinterpret_cast<const T*>(source) + (r * plane.source_row);
    T* __restrict to = reinterpret_cast<T*>(target) + (r * plane.target_row);
    for (std::int64_t c = 0; c < plane.columns; ++c) to[c] = from[c * step];
  }
}

template <class T, std::size_t Piece = sizeof(T)>
PlaneCopier contiguous_copier(std::size_t bytes) {
  constexpr std::size_t kLargestPiece = 32;
  if constexpr (Piece > kLargestPiece) {
    return copy_rows<T, 0>;
  } else {
    return bytes <= 2 * Piece ? copy_rows<T, Piece> : contiguous_copier<T, 2 * Piece>(bytes);
  }
}

}  // namespace

PlaneCopier row_copier(const Plane& plane, ElementType type) {
  return dispatch_width(type, [&]<class T>() -> PlaneCopier {
    if (plane.source_column == 1 || plane.columns == 1) {
      return contiguous_copier<T>(plane.columns * sizeof(T));
    }
    if (plane.source_column == 0) return pick_rows<T, 0>;
    return plane.source_column == 2 ? pick_rows<T, 2> : pick_rows<T, kAnyStep>;
  });
}

}  // namespace ingot
