// ONNX Runtime's kinds of attention, as ONNX's Attention on heads [batch, heads, sequence, size].
#include <cmath>

#include "importer/onnx/translations/microsoft/rotary.h"
#include "importer/onnx/translations/microsoft/spelling.h"
#include "ir/ops/fused/cache_update.h"
#include "ir/ops/shape/concat.h"

namespace ingot::microsoft {
namespace {

/// The last in which a mask is not padded.
constexpr std::int64_t kAttentionOpset = 23;

std::int64_t take_heads(NodeImport& node, std::string_view name) {
  std::int64_t heads = 0;
  node.attributes.required(name, heads);
  require(heads > 0 && heads <= INT32_MAX, "{} is {}, but must be positive", name, heads);
  return heads;
}

/// Gives [batch, sequence, heads, size].
Value* with_heads(NodeImport& node, Value* rows, std::int64_t heads) {
  const Dim width =
      rows->type.shape && !rows->type.shape->empty() ? rows->type.shape->back() : Dim();
  return reshaped(node, rows, {0, 0, heads, width.is_number() ? width.number() / heads : -1});
}

Value* swap_heads(NodeImport& node, Value* x) { return transposed(node, x, {0, 2, 1, 3}); }

Values columns_of(NodeImport& node, Value* whole, const Extents& widths) {
  return node.add_node(Split{.axis = -1}, {whole, list(node, widths)}, widths.size());
}

/// Takes queries, keys, values, and optionally a bias and the past. Gives the result with its
/// heads joined, and all keys and values. A scale of 0 stands for the usual one.
Values attend(NodeImport& node, const Values& inputs) {
  if (const float scale = node.attributes.take<float>("scale").value_or(0); scale != 0)
    node.attributes.remaining()["scale"] = scale;
  Values results = import_as(node, "Attention", inputs, kAttentionOpset);
  const Dims shape = results[0]->type.shape.value_or(Dims(4));
  const Dim width = shape[1] * shape[3];
  results[0] =
      reshaped(node, swap_heads(node, results[0]), {0, 0, width.is_number() ? width.number() : -1});
  results.resize(3);
  return results;
}

/// Whether each key counts, from lengths [batch], from ends and then starts [2 * batch], or from a
/// mask [batch, keys] or [batch, queries, keys].
Value* seen_keys(NodeImport& node, std::size_t slot, Value* batch, Value* keys) {
  Value* mask = cast(node, node.input(slot), ElementType::I64);
  const std::int64_t rank = known_rank(node, slot);
  if (rank != 1) {
    if (rank != 2 && rank != 3) unsupported("a mask of rank {} is not supported", rank);
    return add_named(node, "Greater",
                     {unsqueezed(node, mask, rank == 2 ? Extents{1, 2} : Extents{1}),
                      number_like(node, 0, mask)});
  }
  // Starts of zero follow, and serve unless the mask has its own.
  Value* count = unsqueezed(node, batch, {0});
  Value* both = add_named(node, "Pad", {mask, node.add(Concat{}, {list(node, {0}), count})});
  Value* rows =
      add_named(node, "Reshape",
                {both, node.add(Concat{}, {list(node, {-1}), count, list(node, {1, 1, 1})})});
  const auto row = [&](double index) {
    return add_named(node, "Gather", {rows, number_like(node, index, rows)});
  };
  Value* positions = count_to(node, keys);
  return add_named(node, "And",
                   {add_named(node, "Less", {positions, row(0)}),
                    add_named(node, "GreaterOrEqual", {positions, row(1)})});
}

/// As `attend`, with the attributes and masks that Attention and MultiHeadAttention share.
Values attend_with_masks(NodeImport& node, const Values& heads, std::size_t mask_slot, Value* bias,
                         const Values& past) {
  constexpr float kUsualFilter = -10000;
  const float filter = node.attributes.take<float>("mask_filter_value").value_or(kUsualFilter);
  if (node.optional_input(mask_slot) != nullptr) {
    Value* keys = plus(node, size_of(node, heads[1], 2),
                       past[0] != nullptr ? size_of(node, past[0], 2) : nullptr);
    Value* seen = seen_keys(node, mask_slot, size_of(node, heads[0], 0), keys);
    bias =
        plus(node,
             add_named(node, "Where",
                       {seen, number_like(node, 0, heads[0]), number_like(node, filter, heads[0])}),
             bias);
  }
  node.attributes.remaining()["is_causal"] =
      node.attributes.take<std::int64_t>("unidirectional").value_or(0);
  return attend(node, {heads[0], heads[1], heads[2], bias, past[0], past[1]});
}

/// On queries, keys and values that lie side by side. The past and output 1 stack keys and values.
Values attend_packed(NodeImport& node, Value* rows, std::size_t mask_slot, Value* bias,
                     Value* past) {
  accept_only(node, "do_rotary", false);
  accept_only(node, "past_present_share_buffer", false);
  node.attributes.take<std::int64_t>("rotary_embedding_dim");
  const std::int64_t count = take_heads(node, "num_heads");
  const Extents widths = node.attributes.take<Extents>("qkv_hidden_sizes")
                             .value_or(Extents(3, known_size(node, 1, 1) / 3));
  require(widths.size() == 3, "qkv_hidden_sizes needs three sizes, but is {}", widths);
  Values heads = columns_of(node, rows, widths);
  for (Value*& part : heads) part = swap_heads(node, with_heads(node, part, count));
  const auto half = [&](std::int64_t index) {
    return past != nullptr ? add_named(node, "Gather", {past, node.constant(Tensor::scalar(index))})
                           : nullptr;
  };
  const Values results = attend_with_masks(node, heads, mask_slot, bias, {half(0), half(1)});
  if (node.named_output_count < 2) return {results[0]};
  return {results[0], node.add(Concat{}, {unsqueezed(node, results[1], {0}),
                                          unsqueezed(node, results[2], {0})})};
}

Values projecting_attention(NodeImport& node) {
  enum Input : std::size_t { kData, kWeights, kShift, kMask, kPast, kBias, kPastLength };
  refuse_input(node, kPastLength, "past_sequence_length");
  Value* rows = plus(node, add_named(node, "MatMul", {node.input(kData), node.input(kWeights)}),
                     node.optional_input(kShift));
  return attend_packed(node, rows, kMask, node.optional_input(kBias), node.optional_input(kPast));
}

Values quantized_attention(NodeImport& node) {
  enum Input : std::size_t {
    kData,
    kWeights,
    kShift,
    kDataScale,
    kWeightScale,
    kMask,
    kDataZero,
    kWeightZero,
    kPast
  };
  Value* sums = integer_product(
      node, {node.input(kData), node.input(kDataScale), node.optional_input(kDataZero)},
      {node.input(kWeights), node.input(kWeightScale), node.optional_input(kWeightZero)});
  Value* rows = plus(node, cast(node, sums, node.input(kShift)->type.element), node.input(kShift));
  return attend_packed(node, rows, kMask, nullptr, node.optional_input(kPast));
}

/// Keys and values of rank 4 are a cache, to which no shift applies.
Values multi_head_attention(NodeImport& node) {
  enum Input : std::size_t {
    kQuery,
    kKey,
    kValue,
    kShift,
    kMask,
    kBias,
    kPastKey,
    kPastValue,
    kPastLength,
    kBeams
  };
  refuse_input(node, kPastLength, "past_sequence_length");
  refuse_input(node, kBeams, "cache_indirection");
  if (node.optional_input(kValue) == nullptr)
    unsupported("packed queries, keys and values are for GPUs, and are not supported");
  const std::int64_t count = take_heads(node, "num_heads");
  Values shifts(3);
  if (Value* all = node.optional_input(kShift)) {
    const std::int64_t width = known_size(node, kQuery, -1);
    shifts = columns_of(node, all, {width, width, known_size(node, kShift, 0) - (2 * width)});
  }
  Values heads;
  for (const Input slot : {kQuery, kKey, kValue}) {
    Value* x = node.input(slot);
    const bool is_cache = slot != kQuery && known_rank(node, slot) == 4;
    heads.push_back(
        is_cache ? x : swap_heads(node, with_heads(node, plus(node, x, shifts[slot]), count)));
  }
  return attend_with_masks(node, heads, kMask, node.optional_input(kBias),
                           {node.optional_input(kPastKey), node.optional_input(kPastValue)});
}

/// Each item of the batch has its own number of keys in the cache, which is padded at its end.
class GroupQueryImport {
 public:
  explicit GroupQueryImport(NodeImport& node)
      : node_(node),
        heads_(take_heads(node, "num_heads")),
        shared_heads_(take_heads(node, "kv_num_heads")),
        count_(size_of(node, node.input(kQuery), 1)),
        total_(reshaped(node, cast(node, node.input(kTotal), ElementType::I64), {})) {
    Value* last = reshaped(node, cast(node, node.input(kLastKeys), ElementType::I64), {-1});
    Value* before = add_named(node, "Sub", {plus(node, last, number_like(node, 1, last)), count_});
    // A first prompt may be padded.
    offsets_ = add_named(node, "Max", {before, number_like(node, 0, last)});
    positions_ = positions_from(node, offsets_, count_);
  }

  Values translate() {
    refuse_input(node_, kKeyScale, "k_scale");
    refuse_input(node_, kValueScale, "v_scale");
    refuse_input(node_, kQueryLengths, "query_seqlens");
    for (const char* name : {"k_quant_type", "v_quant_type"})
      accept_only<std::string>(node_, name, "NONE");
    for (const char* name : {"qk_output", "sliding_window_cache", "kv_cache_bit_width"})
      accept_only<std::int64_t>(node_, name, 0);
    accept_only(node_, "causal", true);
    const Values heads = rotated(normalized(split()));
    const Values keys = updated(kPastKey, swap_heads(node_, heads[kKey]));
    const Values values = updated(kPastValue, swap_heads(node_, heads[kValue]));
    Values inputs{swap_heads(node_, heads[kQuery]), repeated(keys[1]), repeated(values[1]), bias()};
    add_sink(inputs);
    return {attend(node_, inputs)[0], keys[0], values[0]};
  }

 private:
  enum Input : std::size_t {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastKeys,
    kTotal,
    kCosines,
    kSines,
    kPositions,
    kBias,
    kSink,
    kKeyScale,
    kValueScale,
    kQueryNorm,
    kKeyNorm,
    kQueryLengths
  };

  Values split() {
    Values parts{node_.input(kQuery), node_.optional_input(kKey), node_.optional_input(kValue)};
    if (parts[kKey] == nullptr) {
      const std::int64_t size = known_size(node_, kQuery, -1) / (heads_ + (2 * shared_heads_));
      parts = columns_of(node_, parts[kQuery],
                         {heads_ * size, shared_heads_ * size, shared_heads_ * size});
    }
    require(parts[kValue] != nullptr, "it has keys, but no values");
    for (const Input slot : {kQuery, kKey, kValue})
      parts[slot] = with_heads(node_, parts[slot], slot == kQuery ? heads_ : shared_heads_);
    return parts;
  }

  Values normalized(Values heads) {
    const float usual = node_.attributes.take<float>("qk_norm_epsilon").value_or(1e-6F);
    for (const auto& [slot, scale, name] : {std::tuple(kQuery, kQueryNorm, "q_norm_epsilon"),
                                            std::tuple(kKey, kKeyNorm, "k_norm_epsilon")}) {
      const Attributes epsilon{{"epsilon", node_.attributes.take<float>(name).value_or(usual)}};
      if (node_.optional_input(scale) != nullptr)
        heads[slot] =
            add_named(node_, "RMSNormalization", {heads[slot], node_.input(scale)}, epsilon);
    }
    return heads;
  }

  Values rotated(Values heads) {
    const bool is_interleaved = node_.attributes.take<bool>("rotary_interleaved").value_or(false);
    if (!node_.attributes.take<bool>("do_rotary").value_or(false)) return heads;
    Value* given = node_.optional_input(kPositions);
    const Rotation rotation{node_.input(kCosines), node_.input(kSines),
                            given != nullptr ? given : positions_, is_interleaved};
    for (const Input slot : {kQuery, kKey}) heads[slot] = rotation.apply(node_, heads[slot], 2);
    return heads;
  }

  /// The new cache, and the part of it that attention reads.
  Values updated(Input slot, Value* fresh) {
    Value* past = node_.optional_input(slot);
    if (past == nullptr)
      past =
          add_named(node_, "Slice", {fresh, list(node_, {0}), list(node_, {0}), list(node_, {2})});
    return node_.add_node(CacheUpdate{},
                          {past, fresh, offsets_, add_named(node_, "Sub", {total_, count_})}, 2);
  }

  /// For each head of the queries. It reads no size, so it holds however the cache is updated.
  Value* repeated(Value* cache) {
    const Dim size = cache->type.shape ? cache->type.shape->back() : Dim();
    if (heads_ == shared_heads_ || !size.is_number()) return cache;
    Value* groups =
        add_named(node_, "Expand",
                  {unsqueezed(node_, cache, {2}), list(node_, {heads_ / shared_heads_, 1, 1})});
    return reshaped(node_, groups, {0, heads_, -1, size.number()});
  }

  Value* bias() {
    Value* keys = count_to(node_, total_);
    Value* own = unsqueezed(node_, positions_, {1, 3});
    Value* seen = add_named(node_, "LessOrEqual", {keys, own});
    const std::int64_t window =
        node_.attributes.take<std::int64_t>("local_window_size").value_or(-1);
    if (window >= 0) {
      Value* too_early = add_named(node_, "Sub", {own, node_.constant(Tensor::scalar(window))});
      seen = add_named(node_, "And", {seen, add_named(node_, "Greater", {keys, too_early})});
    }
    const Value* like = node_.input(kQuery);
    return plus(node_,
                add_named(node_, "Where",
                          {seen, number_like(node_, 0, like), number_like(node_, -INFINITY, like)}),
                node_.optional_input(kBias));
  }

  /// A sink is one more key, with a given score and a value of zero.
  void add_sink(Values& inputs) {
    Value* sink = node_.optional_input(kSink);
    const bool is_smooth = node_.attributes.take<std::int64_t>("smooth_softmax") == 1;
    if (sink == nullptr && !is_smooth) return;
    const auto extended = [&](Value* x, std::int64_t axis) {
      return add_named(node_, "Pad", {x, list(node_, {0, 1}), nullptr, list(node_, {axis})});
    };
    inputs = {inputs[kQuery], extended(inputs[kKey], 2), extended(inputs[kValue], 2),
              extended(inputs[3], 3)};
    if (sink == nullptr) return;
    Value* is_key =
        add_named(node_, "Less", {count_to(node_, size_of(node_, inputs[3], 3)), total_});
    inputs[3] = add_named(node_, "Where", {is_key, inputs[3], unsqueezed(node_, sink, {1, 2})});
  }

  NodeImport& node_;
  std::int64_t heads_;
  std::int64_t shared_heads_;
  /// Scalars: the new tokens, and those of the longest item with its past.
  Value* count_;
  Value* total_;
  /// Where each item's new tokens start, and where each of them stands.
  Value* offsets_ = nullptr;
  Value* positions_ = nullptr;
};

Values group_query_attention(NodeImport& node) { return GroupQueryImport(node).translate(); }

}  // namespace

Translations attention_operators() {
  return {{"com.microsoft.Attention", 1, 1, projecting_attention},
          {"com.microsoft.GroupQueryAttention", 1, 1, group_query_attention},
          {"com.microsoft.MultiHeadAttention", 1, 1, multi_head_attention},
          {"com.microsoft.QAttention", 1, 1, quantized_attention},
          {"com.microsoft.RotaryEmbedding", 1, 1, rotary_embedding}};
}

}  // namespace ingot::microsoft
