// How one node is spelled in a given opset. Private to exporter/onnx/.
#pragma once

#include "ir/graph.h"

namespace ingot {

struct NodeForm {
  std::string domain;
  std::string type;
  /// Without what the node's subgraphs read from outside. Null for an omitted input.
  std::vector<Value*> inputs;
  /// Without subgraphs and types, and without those at their default.
  Attributes attributes;
  /// ONNX may require outputs that nothing reads, and that the node has therefore lost.
  std::size_t least_outputs = 0;
};

/// Raises Unsupported, naming the node and the way out, if the opset cannot express it.
NodeForm node_form(const Node& node, std::int64_t opset);

/// Undoes the importer's translations: `form` arrives with the newest opset's meaning.
void use_older_form(const Node& node, std::int64_t opset, NodeForm& form);

}  // namespace ingot
