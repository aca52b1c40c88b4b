// Scaled dot-product attention, with each kind of mask and a cache.
#include <cfloat>
#include <cmath>

#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

/// Projects [batch, tokens, width] to [batch, tokens, heads, depth].
Value* projected(Builder& b, Value* x, std::int64_t heads, std::int64_t depth) {
  Value* y = linear(b, x, heads * depth);

  Value* shape = b.chance(0.4) ? b.integers({0, 0, heads, depth})
                               : b.op("Concat",
                                      {size_of(b, x, 0), size_of(b, x, 1),
                                       b.integers({b.chance(0.3) ? -1 : heads, depth})},
                                      {{"axis", 0}});
  return b.op("Reshape", {y, shape});
}

Value* heads_first(Builder& b, Value* x) { return b.slips() ? x : transpose(b, x, {0, 2, 1, 3}); }

Value* behind_cache(Builder& b, Value* x, Size past) {
  Sizes sizes = b.sizes(x);
  sizes[2] = past;
  Values parts{b.input(sizes), x};
  if (b.slips()) std::swap(parts[0], parts[1]);
  Value* all = b.op("Concat", parts, {{"axis", b.pick({2, -2})}});
  if (b.graph.role() == Graph::Role::Main && b.chance(0.7)) {
    b.graph.add_output(formatted("y{}", b.graph.outputs().size()), all);
  }
  return all;
}

Value* reshaped(Builder& b, Value* x, const Values& sizes) {
  return b.op("Reshape", {x, b.op("Concat", sizes, {{"axis", 0}})});
}

/// Repeats each head, as grouped-query attention does. A slip repeats the whole list instead.
Value* repeated_heads(Builder& b, Value* x) {
  const std::int64_t axis = b.slips() ? 1 : 2;
  Extents repeats(5, 1);
  repeats[axis] = 2;
  Value* y = b.op("Expand", {b.op("Unsqueeze", {x, b.integers({axis})}), b.integers(repeats)});
  return reshaped(
      b, y, {size_of(b, x, 0), b.integers({2 * b.size(x, 1)}), size_of(b, x, 2), size_of(b, x, 3)});
}

/// Joins the batch and the heads in one axis.
Value* stacked(Builder& b, Value* x) {
  return reshaped(
      b, x, {times(b, size_of(b, x, 0), size_of(b, x, 1)), size_of(b, x, 2), size_of(b, x, 3)});
}

Value* unstacked(Builder& b, Value* x, Value* like) {
  const std::int64_t first = b.slips() ? 1 : 0;
  return reshaped(
      b, x,
      {size_of(b, like, first), size_of(b, like, 1 - first), size_of(b, x, 1), size_of(b, x, 2)});
}

/// True where a query may see a key.
Value* causal_mask(Builder& b, Value* scores) {
  Value* rows = size_of(b, scores, -2);
  Value* columns = size_of(b, scores, -1);
  Value* offset = b.chance(0.5) ? b.op("Squeeze", {b.op("Sub", {columns, rows})})
                                : b.integer(b.pick({0, 0, 1, -1}));
  if (b.chance(0.5)) {
    Value* shape = b.op("Concat", {rows, columns}, {{"axis", 0}});
    Value* ones = b.op("Expand", {b.filled({}, 1, ElementType::Bool), shape});
    return b.op("Trilu", {ones, offset}, {{"upper", b.flag(0.15)}});
  }
  const auto positions = [&](Value* count) {
    return b.op("Range", {b.integer(0), b.op("Squeeze", {count}), b.integer(1)});
  };
  Value* queries = b.op("Unsqueeze", {plus(b, positions(rows), offset), b.integers({1})});
  return ordered(b, b.slips() ? "Less" : "LessOrEqual", positions(columns), queries);
}

Value* boolean_mask(Builder& b, Value* scores) {
  if (b.chance(0.4)) return causal_mask(b, scores);
  if (b.chance(0.3)) return partner(b, scores, {0, 1}, ElementType::Bool);
  const Sizes sizes = b.sizes(scores);
  return b.input({sizes[0], 1, b.chance(0.5) ? 1 : sizes[2], sizes[3]}, {0, 1}, ElementType::Bool);
}

Value* masked(Builder& b, Value* scores) {
  const double low = b.pick<double>({-INFINITY, -INFINITY, -FLT_MAX, -1e9, -1e4, -3});
  const auto lowest = [&] { return b.filled({}, low); };
  switch (b.between(0, 5)) {
    case 0:
      return plus(b, scores, partner(b, scores));
    case 1:
      return b.op("Where", {boolean_mask(b, scores), scores, lowest()});
    case 2:
      return b.op("Where", {b.op("Not", {boolean_mask(b, scores)}), lowest(), scores});
    case 3: {
      Value* seen = cast(b, boolean_mask(b, scores), ElementType::F32);
      return plus(b, scores, times(b, b.op("Sub", {b.filled({}, 1), seen}), lowest()));
    }
    default:
      return plus(b, scores, b.op("Where", {boolean_mask(b, scores), b.filled({}, 0), lowest()}));
  }
}

Value* attend(Builder& b, Value* queries, Value* transposed_keys, Value* values) {
  const double scale = b.pick({0.5, 0.35, 1.3});
  const std::int64_t place = b.between(0, 3);
  if (place <= 1) queries = scaled(b, queries, scale);
  if (place == 1) transposed_keys = scaled(b, transposed_keys, scale);
  const bool stacks = b.rank(queries) == 4 && b.chance(0.2);
  Value* scores = stacks ? b.op("MatMul", {stacked(b, queries), stacked(b, transposed_keys)})
                         : b.op("MatMul", {queries, transposed_keys});
  if (stacks && b.chance(0.6)) scores = unstacked(b, scores, queries);
  if (b.chance(0.1)) scores = scaled(b, b.op("Tanh", {scaled(b, scores, 0.5)}), 2);
  if (place == 2) scores = b.slips() ? arithmetic(b, scores) : scaled(b, scores, scale);
  if (b.rank(scores) == 4) {
    for (int left = b.pick({0, 1, 1, 1, 2}); left > 0; --left) scores = masked(b, scores);
  } else if (b.chance(0.5)) {
    scores = plus(b, scores, partner(b, scores));
  }
  if (b.slips()) scores = scaled(b, scores, 0.5);
  Value* shares = b.op("Softmax", {scores}, {{"axis", b.slips() ? any_axis(b, scores) : -1}});
  if (b.chance(0.5)) {
    shares = b.op("Where", {b.op("IsNaN", {shares}), b.filled({}, b.slips() ? 0.5 : 0), shares});
  }
  if (!stacks) return b.op("MatMul", {shares, values});
  if (b.rank(shares) == 4) shares = stacked(b, shares);
  return unstacked(b, b.op("MatMul", {shares, stacked(b, values)}), queries);
}

Value* transformer_attention(Builder& b, Value* x) {
  const std::int64_t heads = b.between(1, 3);
  const std::int64_t depth = b.between(1, 4);
  const std::int64_t shared_heads = b.chance(0.15) ? 1 : heads;
  Value* memory = b.chance(0.2) ? b.input({b.sizes(x)[0], b.pick<Size>({3, {2, 5}}), 4}) : x;
  const bool groups = b.chance(0.2);
  Value* queries = heads_first(b, projected(b, x, groups ? 2 * shared_heads : heads, depth));
  Value* keys = projected(b, memory, shared_heads, depth);
  Value* values = heads_first(b, projected(b, memory, shared_heads, b.chance(0.8) ? depth : 2));
  if (!groups && b.chance(0.3)) {
    keys = transpose(b, keys, {0, 2, 3, 1});
  } else {
    keys = heads_first(b, keys);
    if (b.chance(0.5)) {
      const auto past = b.pick<Size>({2, {3, 0}, {1, 4}});
      keys = behind_cache(b, keys, past);
      values = behind_cache(b, values, past);
    }
    if (groups) {
      keys = repeated_heads(b, keys);
      values = repeated_heads(b, values);
    }
    keys = transpose(b, keys, {0, 1, 3, 2});
  }
  Value* y = heads_first(b, attend(b, queries, keys, values));
  y = b.op("Reshape", {y, b.integers({0, 0, b.chance(0.3) ? -1 : b.size(y, 2) * b.size(y, 3)})});
  if (b.chance(0.5)) y = plus(b, linear(b, y, b.size(x, -1)), x);
  return b.chance(0.2) ? b.pick({gather, slice})(b, y, 1) : y;
}

/// Exporters read a size from whichever tensor they know to have it, such as the mask.
Value* attention_with_borrowed_sizes(Builder& b, Value* x) {
  x = b.input({b.pick<Size>({2, {2, 1}}), b.pick<Size>({{3, 2}, {2, 1}}), b.size(x, -1)});
  Value* mask = b.input({b.sizes(x)[0], b.sizes(x)[1]});
  const std::int64_t first = b.slips() ? 1 : 0;
  const auto heads = [&] {
    return heads_first(
        b, reshaped(b, linear(b, x, 4),
                    {size_of(b, mask, first), size_of(b, mask, 1 - first), b.integers({2, 2})}));
  };
  return heads_first(b, attend(b, heads(), transpose(b, heads(), {0, 1, 3, 2}), heads()));
}

/// One product for Q, K and V, which is then split.
Value* packed_attention(Builder& b, Value* x) {
  const std::int64_t heads = b.between(1, 3);
  const std::int64_t depth = b.between(1, 3);
  Values parts =
      b.op("Split", {linear(b, x, 3 * heads * depth)}, {{"axis", 2}, {"num_outputs", 3}}, 3);
  parts = permute(parts, b.permutation(3));
  for (Value*& part : parts) {
    part = heads_first(b, b.op("Reshape", {part, b.integers({0, 0, heads, depth})}));
  }
  return heads_first(b, attend(b, parts[0], transpose(b, parts[1], {0, 1, 3, 2}), parts[2]));
}

/// The same, split after the heads are formed, with either the heads or the three parts outermost.
Value* interleaved_attention(Builder& b, Value* x) {
  const std::int64_t heads = b.between(1, 3);
  const std::int64_t depth = b.between(1, 3);
  const bool parts_first = b.chance(0.6);
  Value* all = b.op("Reshape",
                    {linear(b, x, 3 * heads * depth),
                     b.integers({0, 0, parts_first ? 3 : heads, parts_first ? heads : 3, depth})});
  all = transpose(b, all, parts_first ? Permutation{2, 0, 3, 1, 4} : Permutation{3, 0, 2, 1, 4});
  Values parts;
  for (const std::int64_t i : b.permutation(3))
    parts.push_back(b.op("Gather", {all, b.integer(i)}));
  Value* y = attend(b, parts[0], transpose(b, parts[1], {0, 1, 3, 2}), parts[2]);
  y = transpose(b, y, b.pick<Permutation>({{0, 2, 1, 3}, {2, 0, 1, 3}, {0, 2, 3, 1}}));
  return b.op("Reshape", {y, b.integers(b.pick<Extents>({{0, 0, -1}, {-1, heads * depth}}))});
}

/// Keys and values come from outside, and may broadcast over the batch or the heads.
Value* bare_attention(Builder& b, Value* x) {
  const std::int64_t rank = b.rank(x);
  const auto tokens = b.pick<Size>({1, 4, b.sizes(x)[rank - 2], {3, 1}, {2, 0}});
  const auto source = [&](Size depth) {
    Sizes sizes = b.sizes(x);
    for (Size& size : sizes) {
      if (b.chance(0.1)) size = b.pick<Size>({1, {size.runs[0], size.runs[1] == 1 ? 2 : 1}});
    }
    sizes[rank - 2] = tokens;
    sizes[rank - 1] = depth;
    return b.input(sizes);
  };
  Permutation order = identity_permutation(rank);
  if (!b.slips()) std::swap(order[rank - 2], order[rank - 1]);
  Value* keys = transpose(b, source(b.sizes(x).back()), order);
  return attend(b, x, keys, source(b.between(1, 4)));
}

/// The batch holds each picture's windows in turn. A slip gives the masks to the pictures instead.
Value* shifted_windows(Builder& b, Value* /*x*/) {
  const auto source = [&, batch = b.pick<Size>({4, {4, 2}})] { return b.input({batch, 2, 3, 2}); };
  Value* scores = b.op("MatMul", {source(), transpose(b, source(), {0, 1, 3, 2})});
  Value* windows = b.op("Reshape", {scores, b.integers({-1, 2, 2, 3, 3})});
  const Extents masks = b.slips() ? Extents{2, 1, 1, 3, 3} : Extents{1, 2, b.pick({1, 2}), 3, 3};
  scores = b.op("Reshape", {plus(b, windows, b.weights(masks, {-9, 0})),
                            b.integers(b.slips() ? Extents{-1, 2, 9, 1} : Extents{-1, 2, 3, 3})});
  return b.op("MatMul", {b.op("Softmax", {scores}, {{"axis", -1}}), source()});
}

/// Of the tokens, the first or the mean of the real ones is the result. A slip lets others count.
Value* padded_encoder(Builder& b, Value* /*x*/) {
  constexpr std::int64_t kWidth = 4;
  const auto batch = b.pick<Size>({2, {3, 1}});
  const auto length = b.pick<Size>({5, {6, 2}});
  Value* tokens = b.input({batch, length, kWidth});
  const auto new_mask = [&] { return b.input({batch, length}, {0, 1}, ElementType::I64); };
  Value* mask = new_mask();
  const auto hide = [&, is_added = b.chance(0.5)](Value* scores) {
    Value* keys =
        b.op("Unsqueeze", {b.slips() ? new_mask() : mask, b.integers({1, b.slips() ? 3 : 2})});
    Value* low = b.filled({}, b.slips() ? -3 : b.pick<double>({-FLT_MAX, -1e9, -INFINITY}));
    Value* seen = cast(b, keys, ElementType::Bool);
    return is_added ? plus(b, scores, b.op("Where", {seen, b.filled({}, 0), low}))
                    : b.op("Where", {seen, scores, low});
  };
  for (std::int64_t left = b.between(1, 2); left > 0; --left) {
    const auto heads = [&] { return projected(b, tokens, 2, kWidth / 2); };
    Value* scores = b.op("MatMul", {heads_first(b, heads()), transpose(b, heads(), {0, 2, 3, 1})});
    Value* shares = b.op("Softmax", {b.slips() ? scores : hide(scores)}, {{"axis", -1}});
    Value* y = heads_first(b, b.op("MatMul", {shares, heads_first(b, heads())}));
    y = plus(b, linear(b, b.op("Reshape", {y, b.integers({0, 0, kWidth})}), kWidth), tokens);
    y = b.op("LayerNormalization", {y, b.weights({kWidth})},
             {{"axis", b.slips() ? 1 : -1}, {"epsilon", 0.1F}});
    tokens = b.chance(0.7) ? activation(b, linear(b, y, kWidth)) : y;
  }
  if (b.chance(0.4))
    return b.op("Gather", {tokens, b.integer(b.pick({0, 0, 1, -1}))}, {{"axis", 1}});
  if (b.chance(0.2)) return slice(b, tokens, 1);
  Value* real = cast(b, b.op("Unsqueeze", {b.slips() ? new_mask() : mask, b.integers({2})}),
                     ElementType::F32);
  return reduce(b, "ReduceSum", (b.slips() ? plus : times)(b, tokens, real), {1});
}

/// As GroupQueryAttention is imported. A slip gives the items their own lengths, or spare rows.
Value* cache_with_lengths(Builder& b, Value* /*x*/) {
  const auto heads = [&](Size rows) { return b.input({2, 2, rows, 3}); };
  Value* offsets = b.input({2}, {b.slips() ? 0.0 : 3.0, 3}, ElementType::I64);
  const auto updated = [&] {
    return b.op("CacheUpdate", {heads(b.slips() ? 6 : 3), heads(2), offsets, b.integer(3)}, {}, 2);
  };
  const Values keys = updated();
  if (b.graph.role() == Graph::Role::Main)
    b.graph.add_output(formatted("y{}", b.graph.outputs().size()), keys[0]);
  return attend(b, heads(2), transpose(b, keys[1], {0, 1, 3, 2}), updated()[1]);
}

/// For heads of 4, in either of the usual spellings.
Value* rotated(Builder& b, Value* x, const Sizes& angles) {
  const Values halves = b.op("Split", {x, b.integers({2, 2})}, {{"axis", -1}}, 2);
  Value* low = halves[b.slips() ? 1 : 0];
  Value* cosines = b.input(angles);
  Value* sines = b.input(angles);
  const auto joined = [&](Value* first, Value* second) {
    return b.op("Concat", {first, second}, {{"axis", -1}});
  };
  if (angles.back().runs[0] != 2) {
    Value* swapped = joined(b.op(b.slips() ? "Abs" : "Neg", {halves[1]}), low);
    return plus(b, times(b, x, cosines), times(b, swapped, sines));
  }
  return joined(b.op("Sub", {times(b, low, cosines), times(b, halves[1], sines)}),
                plus(b, times(b, halves[1], cosines), times(b, halves[0], sines)));
}

Value* rotary_decoder(Builder& b, Value* /*x*/) {
  const Size batch(2, 1);
  const Size count(3, 5);
  Value* tokens = b.input({batch, count, 8}, {}, ElementType::F32, "_inputs_embeds");
  const auto heads = [&](bool turns) {
    Value* x = projected(b, tokens, 2, 4);
    const Size items = b.chance(0.5) ? batch : Size(1);
    const Size each_head(b.slips() ? 2 : 1);
    const Size width(b.slips() ? 1 : b.pick({2, 4}));
    if (turns && b.chance(0.5))
      return heads_first(b, rotated(b, x, {items, count, each_head, width}));
    return turns ? rotated(b, heads_first(b, x), {items, each_head, count, width})
                 : heads_first(b, x);
  };
  const auto cached = [&](Value* fresh) {
    Value* past = b.input({batch, 2, Size(4, 2), 4}, {}, ElementType::F32, "_past");
    return b.op("Concat", {past, fresh}, {{"axis", 2}});
  };
  Value* queries = heads(true);
  Value* keys = transpose(b, cached(heads(true)), {0, 1, 3, 2});
  return attend(b, queries, keys, cached(heads(false)));
}

}  // namespace

std::vector<Motif> attention_motifs() {
  return {{"transformer attention", transformer_attention, 3, 3},
          {"attention with borrowed sizes", attention_with_borrowed_sizes},
          {"packed attention", packed_attention, 3, 3},
          {"interleaved attention", interleaved_attention, 3, 3},
          {"shifted windows", shifted_windows},
          {"cache with lengths", cache_with_lengths},
          {"rotary decoder", rotary_decoder},
          {"padded encoder", padded_encoder},
          {"attention with heads", bare_attention, 4, 4},
          {"bare attention", bare_attention, 2, 5}};
}

}  // namespace ingot::test
