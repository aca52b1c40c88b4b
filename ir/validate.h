// Checks the promises that a Graph makes. The pass driver calls this after every pass.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Raises Internal if a value is read before it is defined or belongs to another graph, or if a
/// node no longer accepts its inputs or would now give outputs of another type.
void validate(const Graph& graph);

}  // namespace ingot
