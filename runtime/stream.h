// Runs of a model that keeps a state: a decoder's cache, or a recurrent layer's memory.
#pragma once

#include "runtime/growing_cache.h"
#include "runtime/session.h"
#include "runtime/state.h"

namespace ingot {

/// Holds the state, and belongs to one thread at a time. Any session of its program can run it.
class Stream {
 public:
  /// Raises Invalid if `state_links_of` finds none.
  explicit Stream(std::shared_ptr<const Program> program);

  /// As Session::run, but an output that is a state is left empty. A state that is in the feed
  /// replaces the stream's own. A run that fails changes nothing.
  std::vector<Datum> run(Session& session, const Feed& feed);

  void reset();

  /// Forgets the last tokens of each cache. Raises Invalid if there are fewer, or if a state is no
  /// cache.
  void rewind(std::int64_t tokens);

  bool keeps(std::size_t output) const;
  /// Raises Invalid if it keeps the output.
  void require_given(std::size_t output) const;

 private:
  struct State {
    StateLink link;
    /// Set if it grows in place.
    const Node* appender = nullptr;
    /// At most one of these is set.
    std::optional<Datum> value;
    std::shared_ptr<GrowingCache> cache;
  };

  std::vector<State> states_for(const Feed& feed) const;
  static std::optional<std::vector<Datum>> run_in_place(Session& session, Feed feed,
                                                        std::vector<State>& states);

  std::shared_ptr<const Program> program_;
  std::vector<State> states_;
};

}  // namespace ingot
