#include "runtime/stream.h"

#include <utility>

#include "base/text.h"
#include "ir/assumption.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// The first size of the first input whose first size is not fixed.
std::int64_t batch_of(const Graph& graph, const Feed& feed) {
  for (const GraphInput& input : graph.inputs()) {
    const auto given = feed.find(input.name);
    const std::optional<Dims>& shape = input.value->type.shape;
    if (given != feed.end() && given->second.is_tensor() && given->second.tensor().rank() > 0 &&
        shape && !shape->empty() && !shape->front().is_number()) {
      return given->second.tensor().shape().front();
    }
  }
  return 1;
}

Tensor without_last(const Tensor& cache, std::size_t axis, std::int64_t tokens) {
  Extents shape = cache.shape();
  shape[axis] -= tokens;
  Tensor shorter = Tensor::uninitialized(cache.type(), shape);
  if (shorter.size() > 0)
    strided_copy(cache, 0, broadcast_strides(cache.shape(), cache.shape()), shape, shorter);
  return shorter;
}

bool has_elements(const Datum& datum) { return !datum.is_tensor() || datum.tensor().size() > 0; }

}  // namespace

Stream::Stream(std::shared_ptr<const Program> program) : program_(std::move(program)) {
  const Graph& graph = program_->graph();
  // Attention's keys and values grow in place together, or not at all.
  std::map<const Node*, int> growing;
  for (const StateLink& link : state_links_of(graph, program_->model().metadata)) {
    const Node* appender =
        link.input->default_value ? nullptr : appender_of(*link.input->value, graph, link.output);
    states_.push_back({link, appender});
    ++growing[appender];
  }
  for (State& state : states_) {
    if (growing[state.appender] != 2) state.appender = nullptr;
  }
  require(!states_.empty(),
          "the model has no state: no output is named present.X for an input past_key_values.X; "
          "name the pairs with --state OUTPUT=INPUT when you optimize or quantize it");
}

bool Stream::keeps(std::size_t output) const {
  return std::ranges::any_of(states_,
                             [&](const State& state) { return state.link.output == output; });
}

void Stream::require_given(std::size_t output) const {
  require(!keeps(output), "the output {} is a state, which the stream keeps",
          quote(program_->graph().outputs().at(output).name));
}

std::vector<Stream::State> Stream::states_for(const Feed& feed) const {
  std::vector<State> states = states_;
  for (State& state : states) {
    const GraphInput& input = *state.link.input;
    if (const auto given = feed.find(input.name); given != feed.end()) {
      require(input.value->type.admits(given->second), "the input {} must be {}, but is {}",
              quote(input.name), input.value->type, given->second);
      state.value =
          given->second.is_tensor() ? Datum(given->second.tensor().clone()) : given->second.owned();
      state.cache = nullptr;
    } else if (!state.value && !state.cache) {
      state.value = input.default_value ? Datum(*input.default_value)
                                        : initial_state(program_->graph(), state.link,
                                                        batch_of(program_->graph(), feed));
    }
  }
  return states;
}

/// Nothing if this run needs the caches as plain tensors.
std::optional<std::vector<Datum>> Stream::run_in_place(Session& session, Feed feed,
                                                       std::vector<State>& states) {
  GrowingCaches caches;
  for (State& state : states) {
    if (state.appender != nullptr && !state.cache)
      state.cache =
          std::make_shared<GrowingCache>(std::exchange(state.value, std::nullopt).value().tensor());
    if (state.cache) {
      caches[session.program().graph().outputs()[state.link.output].value] = {
          state.cache.get(), state.link.input->value, state.appender};
    }
    feed[state.link.input->name] =
        state.cache ? Datum(state.cache->stand_in()) : state.value.value();
  }
  if (caches.empty()) return std::nullopt;
  try {
    return session.run_on_caches(feed, caches);
  } catch (const BrokenAssumption&) {
    return std::nullopt;
  }
}

std::vector<Datum> Stream::run(Session& session, const Feed& feed) {
  std::vector<State> states = states_for(feed);
  std::optional<std::vector<Datum>> outputs = run_in_place(session, feed, states);
  if (!outputs) {
    Feed whole = feed;
    for (State& state : states) {
      if (state.cache) state.value = std::exchange(state.cache, nullptr)->dense();
      whole[state.link.input->name] = state.value.value();
    }
    outputs = session.run(whole);
  }
  for (State& state : states) {
    Datum next = std::exchange(outputs->at(state.link.output), {});
    // A merged encoder-decoder gives nothing for the encoder's keys once it has been fed them.
    if (state.cache) {
      state.cache->set_rows(next.tensor().shape()[GrowingCache::kRowAxis]);
    } else if (has_elements(next) || !mentions(state.link.input->name, "encoder")) {
      state.value = std::move(next);
    }
  }
  states_ = std::move(states);
  return std::move(*outputs);
}

void Stream::reset() {
  for (State& state : states_) state = {state.link, state.appender};
}

void Stream::rewind(std::int64_t tokens) {
  std::vector<State> states = states_;
  std::vector<std::pair<GrowingCache*, std::int64_t>> rows_left;
  for (State& state : states) {
    const std::string& name = state.link.input->name;
    if (mentions(name, "encoder")) continue;
    const std::optional<std::size_t> axis =
        state.appender != nullptr ? GrowingCache::kRowAxis : token_axis(*state.link.input);
    require(axis.has_value(), "the state {} lists no tokens, so it cannot be rewound", quote(name));
    const bool is_plain = state.value && state.value->is_tensor();
    std::int64_t held = is_plain ? state.value->tensor().shape().at(*axis) : 0;
    if (state.cache) held = state.cache->shape()[*axis];
    require(tokens >= 0 && tokens <= held, "cannot rewind {} tokens, since {} holds {}", tokens,
            quote(name), held);
    if (state.cache) rows_left.emplace_back(state.cache.get(), held - tokens);
    if (is_plain) state.value = without_last(state.value->tensor(), *axis, tokens);
  }
  for (const auto& [cache, rows] : rows_left) cache->set_rows(rows);
  states_ = std::move(states);
}

}  // namespace ingot
