// A graph as text, one node a line, for tests and debugging.
#pragma once

#include "ir/graph.h"

namespace ingot {

enum class GraphDetail { Structure, Attributes };

/// Lines such as "%1 = Conv(x, f32[8, 3, 3, 3], _)", then "return y=%1". A constant shows as its
/// type, and an omitted input as "_".
std::string to_text(const Graph& graph, GraphDetail detail = GraphDetail::Attributes);

}  // namespace ingot
