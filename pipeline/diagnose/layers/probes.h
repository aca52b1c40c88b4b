// Nodes through which a program sees, and may change, values while a model runs.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Gets a value's index and a copy of its tensor, which is what the value's readers then get.
using ProbeHandler = std::function<void(std::size_t index, Tensor& tensor)>;

/// A copy of the graph with a probe behind each of these results of its nodes, which may stand in
/// subgraphs. The outputs of the main graph bypass the probes.
Graph with_probes(const Graph& graph, const std::vector<const Value*>& values,
                  const ProbeHandler& handler);

/// For each node of a copy of a graph, those of subgraphs too, the node that it was copied from.
std::map<const Node*, const Node*> copied_from(const Graph& copy, const Graph& graph);

}  // namespace ingot
