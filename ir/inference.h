// Type inference over nodes and graphs. An error names the node and the types of its inputs.
#pragma once

#include "ir/graph.h"

namespace ingot {

std::vector<Operand> operands_of(const std::vector<Value*>& values);

/// The types of the node's outputs for other operands than its own. Changes nothing.
Types infer_node(const Node& node, const std::vector<Operand>& operands);

/// The types of the node's outputs for its own inputs. Also brings its bodies' types up to date.
/// In a body, a node whose shapes do not fit gets outputs of unknown shape in place of an error.
Types infer_and_type_bodies(Node& node, std::size_t output_count, Graph::Role role);

/// The types of a body's outputs for these inputs, without running it.
Types infer_results(const Graph& body, std::span<const Datum> inputs);

/// Stores what `infer_and_type_bodies` gives in the node's outputs.
void refresh_types(Node& node, Graph::Role role);

/// Infers every value's type again from the graph's inputs and constants.
void refresh_types(Graph& graph);

}  // namespace ingot
