// What a graph computes, and how far rounding alone can move that.
#pragma once

#include "ir/graph.h"

namespace ingot::test {

struct Expectation {
  std::vector<Datum> outputs;
  /// For each output: an element y may be off by this times 1 + |y|.
  std::vector<double> tolerances;
};

/// Runs the graph as it is, and again with some dozen roundings' worth of noise after each node
/// that rounds. Gives nothing if that flips a discrete result, such as a quantized code, or moves
/// an output so far that a real fault could hide behind it.
std::optional<Expectation> expectation_for(const Graph& graph, const std::vector<Datum>& inputs);

/// Describes the first difference beyond the tolerance.
std::optional<std::string> find_difference(const std::vector<Datum>& outputs,
                                           const Expectation& expected);

}  // namespace ingot::test
