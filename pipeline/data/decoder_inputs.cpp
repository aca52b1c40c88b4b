#include "pipeline/data/decoder_inputs.h"

#include <numeric>

#include "base/text.h"
#include "ir/convert.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

constexpr auto kDescribed =
    std::to_array<std::string_view>({"attention_mask", "position_ids", "cache_position",
                                     "use_cache_branch", "encoder_attention_mask"});

/// Null unless the feed has a tensor of at least this rank there.
const Extents* fed_shape(const Feed& feed, const std::string& name, std::int64_t rank) {
  const auto fed = feed.find(name);
  return fed != feed.end() && fed->second.is_tensor() && fed->second.tensor().rank() >= rank
             ? &fed->second.tensor().shape()
             : nullptr;
}

std::optional<Tensor> description(const GraphInput& input, const Feed& feed, const Extents& tokens,
                                  std::int64_t past) {
  const auto ones = [&](std::int64_t length) {
    return broadcasted(Tensor::scalar(std::int64_t{1}), {tokens[0], length});
  };
  if (input.name == "attention_mask") return ones(past + tokens[1]);
  if (input.name == "use_cache_branch") return Tensor::vector(Extents{past > 0 ? 1 : 0});
  if (input.name == "encoder_attention_mask") {
    const Extents* encoded = fed_shape(feed, "encoder_hidden_states", 2);
    return encoded != nullptr ? std::optional(ones(encoded->at(1))) : std::nullopt;
  }
  Extents positions(tokens[1]);
  std::iota(positions.begin(), positions.end(), past);
  const Tensor row = Tensor::vector(positions);
  return input.name == "position_ids" ? broadcasted(row, tokens) : row;
}

}  // namespace

DecoderInputs::DecoderInputs(const Graph& graph) : graph_(&graph), caches_(state_links_of(graph)) {
  std::erase_if(caches_, [](const StateLink& link) { return !token_axis(*link.input); });
  const auto tokens = std::ranges::find(graph.inputs(), "input_ids", &GraphInput::name);
  if (tokens == graph.inputs().end()) caches_.clear();
  if (caches_.empty()) return;
  tokens_ = &*tokens;
  for (const GraphInput& input : graph.inputs()) {
    if (std::ranges::count(kDescribed, input.name) > 0 && !input.default_value)
      described_.push_back(&input);
  }
}

std::set<std::string> DecoderInputs::names() const {
  std::set<std::string> names;
  for (const GraphInput* input : described_) names.insert(input->name);
  for (const StateLink& link : caches_) names.insert(link.input->name);
  return names;
}

void DecoderInputs::complete(Feed& feed) const {
  const Extents* tokens = tokens_ != nullptr ? fed_shape(feed, tokens_->name, 2) : nullptr;
  if (tokens == nullptr) return;
  std::int64_t past = 0;
  for (const StateLink& link : caches_) {
    const GraphInput& cache = *link.input;
    if (!feed.contains(cache.name) && !cache.default_value)
      feed[cache.name] = initial_state(*graph_, link, tokens->front());
    const auto axis = static_cast<std::int64_t>(token_axis(cache).value());
    const Extents* shape = fed_shape(feed, cache.name, axis + 1);
    if (shape != nullptr && !mentions(cache.name, "encoder")) past = shape->at(axis);
  }
  describe_tokens(feed, past);
}

void DecoderInputs::describe_tokens(Feed& feed, std::int64_t past) const {
  for (const GraphInput* input : described_) {
    const Extents* tokens = fed_shape(feed, tokens_->name, 2);
    if (tokens == nullptr || feed.contains(input->name)) continue;
    if (const std::optional<Tensor> values = description(*input, feed, *tokens, past))
      feed[input->name] = convert(*values, input->value->type.element);
  }
}

void DecoderInputs::forget_description(Feed& feed,
                                       const std::map<std::string, Extents>& kept) const {
  for (const GraphInput* input : described_) {
    if (!kept.contains(input->name) &&
        (input->name == "attention_mask" || mentions(input->name, "position")))
      feed.erase(input->name);
  }
}

}  // namespace ingot
