#include <hwy/foreach_target.h>

#include <algorithm>

#include "runtime/kernels/movement/plane.h"
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Shuffles are cheap only within 128 bits, so that is the side of a square that is transposed.
template <class T>
constexpr std::int64_t kSide = 16 / sizeof(T);

template <class T>
using Narrow = hn::Full128<T>;

/// Holds two squares side by side, where the CPU can.
template <class T>
using Wide = hn::CappedTag<T, 2 * kSide<T>>;

template <class D>
constexpr std::int64_t kTileSide = hn::MaxLanes(D());

template <class D, class T>
HWY_INLINE hn::Vec<D> load_column(D d, const T* source, std::int64_t stride) {
  if constexpr (kTileSide<D> == kSide<T>) {
    return hn::LoadU(d, source);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_column(half, source + (kTileSide<D> / 2 * stride), stride),
                       load_column(half, source, stride));
  }
}

/// kSide rows of kTileSide columns. Zipping the first half of the lines with the second, once for
/// each bit of a line's number, transposes them.
template <class D, class T>
HWY_INLINE void transpose_tile(D d, const Plane& plane, const T* source, T* target) {
  constexpr std::int64_t kHalf = kSide<T> / 2;
  hn::Vec<D> lines[kSide<T>];
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kSide<T>; ++i) {
    lines[i] = load_column(d, source + (i * plane.source_column), plane.source_column);
  }
#pragma GCC unroll 4
  for (std::int64_t bit = 1; bit < kSide<T>; bit *= 2) {
    hn::Vec<D> zipped[kSide<T>];
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < kHalf; ++i) {
      zipped[2 * i] = hn::InterleaveLower(d, lines[i], lines[i + kHalf]);
      zipped[(2 * i) + 1] = hn::InterleaveUpper(d, lines[i], lines[i + kHalf]);
    }
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < kSide<T>; ++i) lines[i] = zipped[i];
  }
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kSide<T>; ++i) {
    hn::StoreU(lines[i], d, target + (i * plane.target_row));
  }
}

// In the three routines below the last step is moved back to fit, and writes some elements again.

template <class D, class T = hn::TFromD<D>>
void transpose_tiles(Plane plane, const std::byte* source, std::byte* target) {
  for (std::int64_t row = 0; row < plane.rows; row += kSide<T>) {
    const std::int64_t r = std::min(row, plane.rows - kSide<T>);
    for (std::int64_t column = 0; column < plane.columns; column += kTileSide<D>) {
      const std::int64_t c = std::min(column, plane.columns - kTileSide<D>);
      transpose_tile(D(), plane, reinterpret_cast<const T*>(source) + r + (c * plane.source_column),
                     reinterpret_cast<T*>(target) + (r * plane.target_row) + c);
    }
  }
}

/// Bytes take the most shuffles, so they go four squares at a time where the plane has room.
void transpose_byte_tiles(Plane plane, const std::byte* source, std::byte* target) {
  using Widest = hn::ScalableTag<std::uint8_t>;
  if (plane.columns >= kTileSide<Widest>) return transpose_tiles<Widest>(plane, source, target);
  transpose_tiles<Wide<std::uint8_t>>(plane, source, target);
}

/// Count columns, and no gap between the target's rows.
template <class T, int Count>
void interleave(Plane plane, const std::byte* source, std::byte* target) {
  const Wide<T> d;
  const std::int64_t stride = plane.source_column;
  for (std::int64_t row = 0; row < plane.rows; row += kTileSide<Wide<T>>) {
    const std::int64_t r = std::min(row, plane.rows - kTileSide<Wide<T>>);
    const T* from = reinterpret_cast<const T*>(source) + r;
    T* to = reinterpret_cast<T*>(target) + (r * Count);
    const auto first = hn::LoadU(d, from);
    const auto second = hn::LoadU(d, from + stride);
    if constexpr (Count == 2) {
      hn::StoreInterleaved2(first, second, d, to);
    } else if constexpr (Count == 3) {
      hn::StoreInterleaved3(first, second, hn::LoadU(d, from + (2 * stride)), d, to);
    } else {
      hn::StoreInterleaved4(first, second, hn::LoadU(d, from + (2 * stride)),
                            hn::LoadU(d, from + (3 * stride)), d, to);
    }
  }
}

/// Count rows, and no gap between the source's columns.
template <class T, int Count>
void separate(Plane plane, const std::byte* source, std::byte* target) {
  const Wide<T> d;
  for (std::int64_t column = 0; column < plane.columns; column += kTileSide<Wide<T>>) {
    const std::int64_t c = std::min(column, plane.columns - kTileSide<Wide<T>>);
    const T* from = reinterpret_cast<const T*>(source) + (c * Count);
    hn::Vec<Wide<T>> lines[Count];
    if constexpr (Count == 2) {
      hn::LoadInterleaved2(d, from, lines[0], lines[1]);
    } else if constexpr (Count == 3) {
      hn::LoadInterleaved3(d, from, lines[0], lines[1], lines[2]);
    } else {
      hn::LoadInterleaved4(d, from, lines[0], lines[1], lines[2], lines[3]);
    }
    for (int r = 0; r < Count; ++r) {
      hn::StoreU(lines[r], d, reinterpret_cast<T*>(target) + (r * plane.target_row) + c);
    }
  }
}

template <class T>
PlaneCopier copier_for(const Plane& plane) {
  constexpr PlaneCopier kInterleave[] = {interleave<T, 2>, interleave<T, 3>, interleave<T, 4>};
  constexpr PlaneCopier kSeparate[] = {separate<T, 2>, separate<T, 3>, separate<T, 4>};
  constexpr std::int64_t kWide = kTileSide<Wide<T>>;
  const auto are_few = [](std::int64_t lines) { return lines >= 2 && lines <= kMaxInterleaved; };
  if (are_few(plane.columns) && plane.target_row == plane.columns && plane.rows >= kWide) {
    return kInterleave[plane.columns - 2];
  }
  if (are_few(plane.rows) && plane.source_column == plane.rows && plane.columns >= kWide) {
    return kSeparate[plane.rows - 2];
  }
  if (std::min(plane.rows, plane.columns) < kSide<T>) return nullptr;
  if (sizeof(T) == 1 && plane.columns >= kWide) return transpose_byte_tiles;
  return plane.columns >= kWide ? transpose_tiles<Wide<T>> : transpose_tiles<Narrow<T>>;
}

PlaneCopier copier_of_width(const Plane& plane, std::size_t width) {
  if (width == 1) return copier_for<std::uint8_t>(plane);
  if (width == 2) return copier_for<std::uint16_t>(plane);
  return width == 4 ? copier_for<std::uint32_t>(plane) : copier_for<std::uint64_t>(plane);
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(copier_of_width);

PlaneCopier transposing_copier(const Plane& plane, ElementType type) {
  return INGOT_DISPATCH(copier_of_width)(plane, byte_width(type));
}

}  // namespace ingot
#endif
