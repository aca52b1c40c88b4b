// The innermost two loops of a copy, and the routines that run them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/element_type.h"

namespace ingot {

/// `target[r * target_row + c] = source[r * source_row + c * source_column]`, counted in elements.
struct Plane {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t source_row;
  std::int64_t source_column;
  std::int64_t target_row;
};

/// What is read and what is written must not overlap.
using PlaneCopier = void (*)(Plane plane, const std::byte* source, std::byte* target);

/// Up to this many lines are interleaved or separated in registers.
inline constexpr std::int64_t kMaxInterleaved = 4;

/// The most lanes that a transposition works on at once.
inline constexpr std::int64_t kLeastCutSide = 32;

/// Copies row by row. It serves any plane with these strides.
PlaneCopier row_copier(const Plane& plane, ElementType type);

/// Transposes in registers a plane whose `source_row` is 1, and any part of it that is no smaller
/// than kLeastCutSide on a side that was cut. Null if the plane is too thin for that.
PlaneCopier transposing_copier(const Plane& plane, ElementType type);

}  // namespace ingot
