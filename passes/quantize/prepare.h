// Brings a simplified graph into the form that the other steps of quantization expect.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Puts each product's data first and makes its weights a matrix, where transposes and reshapes
/// can. Gives each Conv and Gemm a bias. Gives each f32 activation, in subgraphs too, a name of its
/// own; where names repeat, the first keeps the original's.
void prepare_layers(Graph& graph);

}  // namespace ingot
