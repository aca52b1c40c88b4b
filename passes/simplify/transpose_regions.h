// Finds the parts of a graph that need fewer transposes if they work in another order of axes.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Connected nodes of one permutable rank, in the graph's order.
using TransposeRegion = std::vector<Node*>;

/// The largest such regions. No node is in two of them.
std::vector<TransposeRegion> find_transpose_regions(Graph& graph);

struct Relayout {
  TransposeRegion nodes;
  Permutation permutation;
};

/// The nodes of the region whose data to transpose, and how, if that saves anything at its border.
std::optional<Relayout> best_relayout(const TransposeRegion& region);

/// The node's permutation if it is a Transpose of known rank. The node may be null.
std::optional<Permutation> transposition_of(const Node* node);

/// The shape with ones in front, as it broadcasts at this rank.
Dims at_rank(Dims shape, std::size_t rank);

}  // namespace ingot
