// The names that an ONNX graph or function body can see. Private to importer/onnx/.
#pragma once

#include <unordered_map>

#include "importer/onnx/translation.h"

namespace ingot {

class Scope {
 public:
  /// For the main graph, and for a function body, which sees no outer names.
  explicit Scope(Graph& graph) : graph_(graph) {}

  /// For a subgraph. `captures` lists the outer values that its node passes in, for all of its
  /// bodies; this scope adds to it.
  Scope(Graph& graph, Scope& outer, Values& captures)
      : graph_(graph), outer_(&outer), captures_(&captures), own_inputs_(graph.inputs().size()) {}

  Graph& graph() const { return graph_; }

  /// Raises Invalid if this scope already has the name. Null stands for an omitted value.
  void define(const std::string& name, Value* value);
  bool defines(const std::string& name) const { return values_.contains(name); }

  /// Brings an outer value in as a copy of the constant, or else as a new input. Raises Invalid
  /// for an unknown name.
  Value* find(const std::string& name);

 private:
  Value* capture(Value* outer_value);

  Graph& graph_;
  Scope* outer_ = nullptr;
  Values* captures_ = nullptr;
  std::size_t own_inputs_ = 0;
  std::unordered_map<std::string, Value*> values_;
  std::unordered_map<std::string, Value*> captured_;
};

/// Gives the body an input for each capture that it lacks after its `own_inputs`.
void add_capture_inputs(Graph& body, std::size_t own_inputs, const Values& captures);

}  // namespace ingot
