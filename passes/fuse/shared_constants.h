// Keeps a fallback from doubling a model's weights.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Makes `fallback` take its large constants from those of `graph`: whole, or as a Slice where a
/// pass has joined several.
void share_constants(const Graph& graph, Graph& fallback);

}  // namespace ingot
