// What `--exclude` stands for.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// The names of the nodes, in subgraphs too, that the selectors match in the model as imported. A
/// selector is a node's name, an operator type, a shell pattern, or several of these with commas
/// between them. Raises Invalid for one that matches nothing.
std::set<std::string> select_nodes(const Graph& original,
                                   const std::vector<std::string>& selectors);

}  // namespace ingot
