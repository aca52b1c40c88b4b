// What a rule wants to put in place of a match. Nothing reads its nodes until the driver commits
// it.
#pragma once

#include "passes/rewrite/pattern.h"

namespace ingot {

/// A rule's answer: the value that replaces the root's first output, or a refusal.
struct Rewrite {
  Rewrite(Value* value) : replacement(value) {}

  Value* replacement;
  std::string reason;
};

/// Give a reason where a user might expect the rewrite, and none where it just does not apply.
Rewrite decline(std::string reason = {});

/// For a node that takes on more work. Only a very long list may name an origin twice.
void append_origins(std::vector<std::string>& origins, std::vector<std::string> more);

/// Removes its nodes again unless it is committed.
class Patch {
 public:
  Patch(Graph& graph, const Match& match) : graph_(graph), match_(match) {}
  Patch(const Patch&) = delete;
  Patch& operator=(const Patch&) = delete;
  ~Patch();

  Value* constant(const Tensor& tensor);

  /// Adds a node that inherits the origins of the matched nodes that it replaces.
  Value* add(Operator op, std::vector<Value*> inputs, std::size_t output_count = 1);

  /// Adds a node that does no original node's work, or that of the given one.
  Value* add_helper(Operator op, std::vector<Value*> inputs, const Node* origin = nullptr,
                    std::size_t output_count = 1);

  /// For a rule that reads beyond its pattern: these count as the matched nodes, in that order.
  void cover(std::vector<Node*> nodes) { covered_ = std::move(nodes); }

  /// Also replaces another output of a matched node.
  void replace(Value* old_value, Value* new_value);

  /// Applies the patch, or says why not: the graph must need no matched node apart from it.
  std::optional<std::string> commit(Value* replacement);

 private:
  using Nodes = std::set<const Node*>;

  const std::vector<Node*>& matched() const { return covered_.empty() ? match_.nodes() : covered_; }
  Value* insert(NodeSpec spec);
  Value* replacement_for(const Value* value) const;
  Nodes replaced_nodes() const;
  std::optional<std::string> find_outside_use(Nodes& replaced,
                                              std::vector<Use>& shape_readers) const;
  bool make_room(const std::vector<Use>& redirected);
  void inherit_origins(const Nodes& replaced);

  Graph& graph_;
  const Match& match_;
  std::vector<Node*> covered_;
  std::vector<Value*> added_;
  std::vector<Node*> heirs_;
  std::vector<std::pair<Value*, Value*>> replacements_;
};

}  // namespace ingot
