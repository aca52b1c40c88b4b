// What has to be known about an original before its outputs can serve as a reference.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// A copy of the original. If it computes in half floats and the candidate in f32, so does the
/// copy: the extra precision is no difference.
Graph as_precise_as(const Graph& original, const Graph& candidate);

}  // namespace ingot
