// A body may hold nodes whose shapes do not fit, and an operator relies on its shape rule. So code
// that reads the shapes of just any node asks here first.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Whether the node's shape rule accepts its inputs. That always holds in a main graph.
bool is_well_formed(const Node& node);

/// The node's `Operator::multiply_adds`, and 0 unless it is well formed and its inputs have ranks.
Dim multiply_adds_of(const Node& node);

/// Whether the node is a convolution or a matrix product that has work to do.
inline bool multiplies(const Node& node) { return !(multiply_adds_of(node) == 0); }

}  // namespace ingot
