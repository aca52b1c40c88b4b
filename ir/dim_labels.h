// Dynamic sizes in the user's words. Inside a graph, each is a symbol for one axis of one input.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// The label of the input's axis that `dim` is. Empty if it is no such axis, or has no label.
std::string input_label(const Graph& graph, const Dim& dim);

/// As in "f32[batch, 3, ?]".
std::string labelled_type(Type type, const Graph& graph);

}  // namespace ingot
