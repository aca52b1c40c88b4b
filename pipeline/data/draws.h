// Lets two models with random operators be compared.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// The first node that draws random numbers, or null.
const Node* random_node(const Graph& graph);

/// Gives each such node without a seed one that follows from its name, so that it draws the same
/// numbers in every form of a model.
Model with_equal_draws(Model model);

/// Says so, if the graph is random.
void note_equal_draws(const Graph& graph, const Notes& notes);

}  // namespace ingot
