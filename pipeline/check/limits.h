// Keeps made-up inputs from making a loop endless or a tensor huge.
#pragma once

#include "runtime/session.h"

namespace ingot {

/// Adds nodes that change no value. They raise Invalid in front of a node whose output's size
/// depends on data and would be huge, and they let `iteration_limit` see every iteration.
void add_limits(Graph& graph);

/// For one run of such a graph. Raises Unsupported once its loops have run too often, and asks
/// for that flag.
RunObserver iteration_limit(std::string_view data_flag = "--data");

}  // namespace ingot
