// What a node becomes when its data is transposed.
#pragma once

#include "ir/graph.h"

namespace ingot {

struct PermutedNode {
  Operator op;
  /// Constants that take the place of inputs which name axes, by slot.
  std::map<std::size_t, Tensor> parameters;
  /// How its outputs are transposed. This is shorter than the data's if the node drops axes.
  Permutation result;
};

/// The rank of the node's data, if the node can work on it in any order of axes.
std::optional<std::int64_t> permutable_rank(const Node& node);

/// The node must have a permutable rank, and that many axes are permuted.
PermutedNode permuted_node(const Node& node, const Permutation& permutation);

/// Puts a PermutedNode's parameters among the inputs.
void set_parameters(Graph& graph, const std::map<std::size_t, Tensor>& parameters,
                    std::vector<Value*>& inputs);

}  // namespace ingot
