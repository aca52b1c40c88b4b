// Which axes a Resize changes.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// The axes to which the scales or sizes of a Resize of known rank refer, in their order.
Extents resized_axes_of(const Node& resize);

/// Whether it is given sizes, and not scales.
bool is_sized(const Node& resize);

/// Whether the node is a Resize that certainly leaves this axis alone, and invents no values.
bool resize_keeps_axis(const Node& node, std::int64_t axis);

}  // namespace ingot
