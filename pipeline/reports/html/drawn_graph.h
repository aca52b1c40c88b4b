// A graph as the page draws it: one flat list of nodes, with all that was learned about each.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// A node, or an input or output of a graph. Numbers of nodes are places in the list.
struct DrawnNode {
  /// Null for an input or output.
  const Node* node = nullptr;
  std::string name;
  std::string op;
  std::size_t scope = 0;
  std::set<std::size_t> sources;
  /// The nodes of the other graph that do the same work.
  std::set<std::size_t> twins;
  /// As in "f32[1, 64]", for each output and for each constant that it reads.
  std::vector<std::string> results;
  std::vector<std::string> constants;

  std::string precision;
  std::optional<std::string> weights;
  std::string kernel;
  std::optional<double> time_ms;
  /// As in LayerError, and the worst where the node holds several layers.
  std::optional<double> own_sqnr_db;
  std::optional<double> accumulated_sqnr_db;
  std::string float_reason;
  /// Of the tensors that it reads and writes.
  std::set<std::size_t> histograms;
};

/// The main graph, or a subgraph with the node that runs it.
struct DrawnScope {
  std::string label;
  std::optional<std::size_t> owner;
};

/// Keeps pointers to the graph's nodes.
class DrawnGraph {
 public:
  /// A node comes after those that it reads.
  std::vector<DrawnNode> nodes;
  std::vector<DrawnScope> scopes;

  explicit DrawnGraph(const Graph& graph);

  std::size_t place_of(const Node& node) const { return places_.at(&node); }
  DrawnNode& of(const Node& node) { return nodes[place_of(node)]; }

  /// The node that does the work of the user's node of this name. Of several, a layer goes first.
  std::optional<std::size_t> find(const std::string& name) const;

  /// Pairs nodes that share a user's node, and failing that a result; ports pair by name.
  friend void link_twins(DrawnGraph& original, DrawnGraph& model);

 private:
  void add_scope(const Graph& graph, const DrawnScope& scope);

  std::map<const Node*, std::size_t> places_;
  std::multimap<std::string, std::size_t> by_origin_;
};

/// A size that is no number shows as "?".
std::string brief_type(Type type);

}  // namespace ingot
