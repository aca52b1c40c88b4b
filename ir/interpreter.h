// Runs nodes and graphs on reference kernels, with no planning. This is the constant folder, and
// the oracle for the runtime's tests.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// The exact types of a node's inputs and outputs, given its input data. `inputs` has a null for
/// each omitted input, and must outlive this.
struct ExactTypes {
  ExactTypes(const Node& node, std::span<const Datum* const> inputs);
  ExactTypes(const ExactTypes&) = delete;
  ExactTypes& operator=(const ExactTypes&) = delete;

  Types input_types;
  std::vector<Operand> operands;
  Types output_types;
};

/// Uninitialized memory for a tensor of known shape, and otherwise an empty datum to be set.
Datum allocate_output(const Type& type);

std::vector<Datum> evaluate_node(const Node& node, std::span<const Datum* const> inputs);

/// `inputs` holds one datum for each of the graph's inputs.
std::vector<Datum> interpret(const Graph& graph, std::span<const Datum> inputs);

}  // namespace ingot
