// Some nodes of a model as a model of their own, with the values that they saw in one run.
#pragma once

#include "pipeline/diagnose/blame/trace.h"

namespace ingot {

struct Excerpt {
  Model model;
  Feed inputs;
  Feed outputs;
};

/// What an excerpt keeps of the model's generality. A fault may need either.
struct ExcerptForm {
  /// Sizes that are dynamic in the model stay so.
  bool keeps_free_sizes = false;
  /// An If stays one node, and does not give way to the branch that it took.
  bool keeps_branches = false;
};

class ExcerptCutter {
 public:
  /// The trace is of `model`. Both must outlive this.
  ExcerptCutter(const Model& model, const Trace& trace, ExcerptForm form);

  /// All that can be cut out, in the order in which they ran.
  const std::vector<const Node*>& nodes() const { return nodes_; }

  /// `nodes` keep their order. What they read from others becomes an input, or a constant if it
  /// follows from weights and shapes alone. What others read from them becomes an output.
  Excerpt cut(const std::vector<const Node*>& nodes) const;

 private:
  class Builder;

  void add_nodes(const Graph& graph);
  /// The value behind the inputs and outputs of branches.
  const Value* resolved(const Value* value) const;

  const Model& model_;
  const Trace& trace_;
  ExcerptForm form_;
  std::vector<const Node*> nodes_;
  std::unordered_map<const Value*, const Value*> branch_results_;
  /// The nodes that need a value's elements. Null stands for the model's outputs.
  std::unordered_map<const Value*, std::vector<const Node*>> readers_;
};

}  // namespace ingot
