// Tells a real difference from one that rounding explains.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// The outputs of `candidate` that are further from `expected` than rounding explains, each with
/// the difference in words. `expected` is what `graph` gave for `feed`.
std::vector<std::string> unexplained_differences(const Graph& graph, const Feed& feed,
                                                 std::span<const Datum> expected,
                                                 std::span<const Datum> candidate, int threads);

}  // namespace ingot
