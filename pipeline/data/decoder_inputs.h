// The inputs of a decoder that follow from its token ids: masks, positions and empty caches.
#pragma once

#include <set>

#include "runtime/session.h"
#include "runtime/state.h"

namespace ingot {

/// Points into a graph. A decoder has an input `input_ids`, and caches with the usual names.
class DecoderInputs {
 public:
  explicit DecoderInputs(const Graph& graph);

  /// Null unless the model is a decoder.
  const GraphInput* tokens() const { return tokens_; }

  /// Those that `complete` can make.
  std::set<std::string> names() const;

  /// Adds those that the feed lacks, for tokens without padding.
  void complete(Feed& feed) const;

  /// The same without the caches, for tokens that follow so many others.
  void describe_tokens(Feed& feed, std::int64_t past) const;

  /// Takes out the tokens' mask and positions, except for the inputs that are `kept`.
  void forget_description(Feed& feed, const std::map<std::string, Extents>& kept = {}) const;

  const std::vector<StateLink>& caches() const { return caches_; }

 private:
  const Graph* graph_;
  const GraphInput* tokens_ = nullptr;
  std::vector<StateLink> caches_;
  std::vector<const GraphInput*> described_;
};

}  // namespace ingot
