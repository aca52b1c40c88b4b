// Outputs that are the next run's inputs.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Followed by an output's name. The entry holds the name of the input that it feeds.
inline constexpr std::string_view kStateKey = "ingot.state.";

struct StateLink {
  std::size_t output;
  const GraphInput* input;
};

/// Those that the metadata records, and the usual ones: `present.X` feeds `past_key_values.X` or
/// `past.X`.
std::vector<StateLink> state_links_of(const Graph& graph,
                                      const decltype(Model::metadata)& metadata = {});

/// For a cache, the axis along which it lists tokens. The names of the input and its axes tell.
std::optional<std::size_t> token_axis(const GraphInput& input);

/// Zeros for a batch of this size, with no tokens. Raises Invalid if the shape is not clear.
Datum initial_state(const Graph& graph, const StateLink& link, std::int64_t batch);

}  // namespace ingot
