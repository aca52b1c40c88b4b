// Inputs that hold a list of integers: shapes, axes, bounds and paddings.
#pragma once

#include "ir/operands.h"

namespace ingot {

/// `in.contents(i)`, where a scalar counts as a list of one. Raises Invalid for a higher rank.
std::optional<Dims> integer_list(const Operands& in, std::size_t i);

/// The same, if every element is a number.
std::optional<Extents> number_list(const Operands& in, std::size_t i);

/// The normalized axes that the optional input lists, and without it the first `count`. Nothing if
/// they are not known yet.
std::optional<Extents> listed_axes(const Operands& in, std::size_t i, std::int64_t count);

/// The same while the node runs.
Extents listed_axes(Inputs in, std::size_t i, std::int64_t count);

/// Raises Invalid, naming `what`, if an element is certainly negative.
void require_sizes(const Dims& sizes, std::string_view what);

}  // namespace ingot
