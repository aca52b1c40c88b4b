// Builds the nodes that take the place of one. Private to exporter/onnx/.
#pragma once

#include "ir/graph.h"

namespace ingot {

class Spelling {
 public:
  Spelling(Graph& graph, const Node& node) : graph_(graph), node_(node) {}

  const Node& node() const { return node_; }
  Value* input(std::size_t slot) const { return node_.input(slot); }

  /// Gives a constant if every input is one.
  Value* add(std::string_view type, std::vector<Value*> inputs, Attributes attributes = {});

  /// Adds the node again, with other attributes or inputs.
  std::vector<Value*> again(Operator op, std::vector<Value*> inputs);

  Value* constant(const Tensor& tensor) { return graph_.add_constant(tensor); }
  Value* integers(const Extents& list) { return constant(Tensor::vector(list)); }

  /// A scalar of the element type of `like`.
  Value* number(double number, const Value* like);

  /// The value itself if it has this type.
  Value* cast(Value* value, ElementType type);

  /// Redirects the readers of the node's first outputs to these new values, and erases the node.
  void replace_with(const std::vector<Value*>& results);

 private:
  Graph& graph_;
  const Node& node_;
  std::vector<Value*> spent_;  ///< The outputs of nodes that were folded.
};

}  // namespace ingot
