// How a model's data flows through its graph and the branches of its If nodes. A loop is one node.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/graph.h"

namespace ingot {

using ValueSet = std::unordered_set<const Value*>;

/// The nodes behind some values, as far back as a boundary.
struct Stretch {
  /// In the order in which they run.
  std::vector<const Node*> nodes;
  /// The values of the boundary that they read.
  ValueSet inputs;
};

class DataFlow {
 public:
  explicit DataFlow(const Graph& graph);

  /// In the order in which they finish, so an If comes after its branches.
  const std::vector<const Node*>& nodes() const { return nodes_; }
  std::size_t position(const Node& node) const { return positions_.at(&node); }

  /// False for what follows from weights and shapes alone.
  bool carries_data(const Value* value) const { return data_.contains(value); }

  /// What the input of a branch stands for, and any other value itself.
  const Value* source(const Value* value) const;

  /// Leaves out the nodes that only compute weights or shapes.
  Stretch stretch(const std::vector<const Value*>& results, const ValueSet& boundary) const;

 private:
  void add_nodes(const Graph& graph);

  std::vector<const Node*> nodes_;
  std::unordered_map<const Node*, std::size_t> positions_;
  std::unordered_map<const Value*, const Value*> sources_;
  ValueSet data_;
};

}  // namespace ingot
