// The bounds of a self-test: wide enough for any CPU's rounding, and no wider.
#pragma once

#include "compare/criteria.h"

namespace ingot {

/// Criteria that each of the variants meets with room to spare, and never stricter than the fp32
/// standard. Nothing if a variant has another shape, NaN elsewhere, or labels that mostly differ.
std::optional<Criteria> bounds_around(const Datum& expected, ElementType type,
                                      std::span<const Datum> variants);

/// Whether a result that has nothing to do with `expected` would miss the criteria.
bool are_telling(const Criteria& criteria, const Datum& expected);

}  // namespace ingot
