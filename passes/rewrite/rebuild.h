// For passes that change the form in which values are held, such as their layout or precision.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Turns a new node's output into the old one's form, with nodes added in front of `before`.
using Restore = std::function<Value*(Value* fresh, const Value& old, const Node& before)>;

/// Puts `op` on `inputs` in the node's place, and gives its readers the restored outputs. The old
/// node stays behind unread, so that no pointer to a value dangles until dead code is removed.
void rebuild_node(Graph& graph, const Node& node, Operator op, std::vector<Value*> inputs,
                  const Restore& restore);

}  // namespace ingot
