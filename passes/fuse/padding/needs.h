// Finds the tensors of tokens on whose padding no output depends, and what makes a token padding.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// A token matters to a node only if one of these shows it, in the sense of FusedPadding.
struct TokenNeeds {
  struct Mask {
    Value* value;
    /// Set for a boolean mask: the element that hides a key.
    std::optional<bool> hiding;
    bool operator==(const Mask&) const = default;
  };

  std::vector<Mask> masks;
  std::vector<Value*> factors;
  std::set<std::int64_t> kept;
};

struct SkippableTokens {
  /// The products and attentions that need not compute the rows of padding, in the graph's order.
  std::vector<Node*> nodes;
  /// None of its values depends on one of those nodes.
  TokenNeeds needs;
};

/// Without nodes unless the graph has attention with a mask.
SkippableTokens find_skippable_tokens(Graph& graph);

}  // namespace ingot
