// One run of a graph, of which every value is kept.
#pragma once

#include "pipeline/diagnose/layers/data_flow.h"
#include "runtime/session.h"

namespace ingot {

class Trace {
 public:
  Trace(const Graph& graph, const Feed& feed, const SessionOptions& options);

  /// A copy, to which all nodes and values here belong.
  const Graph& graph() const { return program_->graph(); }
  const DataFlow& flow() const { return flow_; }

  /// Of each node that ran.
  const std::map<const Node*, std::string>& kernels() const { return kernels_; }

  /// In a loop, that of the last iteration. Null for the input of a loop's body, and for what was
  /// never computed.
  const Datum* find(const Value* value) const;

 private:
  void add_constants(const Graph& graph);

  std::shared_ptr<const Program> program_;
  DataFlow flow_;
  std::map<const Node*, std::string> kernels_;
  std::unordered_map<const Value*, Datum> data_;
};

}  // namespace ingot
