// Spells Attention out as two matrix products around a Softmax.
//
// ONNX's own function body takes 4D operands for 3D ones when the head counts are given, and adds
// f32 masks to f16 ones.
#include <cmath>

#include "importer/onnx/translations/families.h"
#include "ir/convert.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"

namespace ingot {
namespace {

enum Input : std::size_t {
  kQuery,
  kKey,
  kValue,
  kMask,
  kPastKey,
  kPastValue,
  kKeyLengths,
  kInputs
};
enum Axis : std::int64_t { kBatch, kHeads, kSequence, kHeadSize };

/// From this opset on, a mask that is too short hides the remaining keys.
constexpr std::int64_t kPaddingOpset = 24;

Dim known_size(const Value* value, std::int64_t axis) {
  const std::optional<Dims>& shape = value->type.shape;
  return shape ? (*shape)[normalize_axis(axis, std::ssize(*shape))] : Dim();
}

class AttentionImport {
 public:
  explicit AttentionImport(NodeImport& node) : node_(node) {
    const auto precision = node.attributes.take<ElementType>("softmax_precision");
    if (precision == ElementType::F64 || node.input(kQuery)->type.element == ElementType::F64) {
      work_type_ = ElementType::F64;
    }
  }

  Values translate() {
    require(node_.inputs.size() <= kInputs, "takes at most 7 inputs, found {}",
            node_.inputs.size());
    require((node_.optional_input(kPastKey) == nullptr) ==
                (node_.optional_input(kPastValue) == nullptr),
            "past_key and past_value must be given together");
    const auto query_heads = node_.attributes.take<std::int64_t>("q_num_heads").value_or(0);
    const auto key_heads = node_.attributes.take<std::int64_t>("kv_num_heads").value_or(0);
    const std::optional<Dims>& query_shape = node_.input(kQuery)->type.shape;
    is_flat_ = query_shape ? query_shape->size() == 3 : query_heads > 0;
    query_ = split_heads(node_.input(kQuery), query_heads);
    key_ = with_past(kPastKey, split_heads(node_.input(kKey), key_heads));
    Value* value = with_past(kPastValue, split_heads(node_.input(kValue), key_heads));

    Value* columns = node_.add(Transpose{.perm = {0, 1, 3, 2}}, {for_each_query_head(key_)});
    Value* scores = node_.add(MatMul{}, {node_.add(Mul{}, {widened(query_), scale()}), columns});
    Value* capped = softly_capped(scores);
    Value* bias = total_bias();
    Value* masked = bias != nullptr ? node_.add(Add{}, {capped, bias}) : capped;
    Value* weights = without_hidden_rows(node_.add(Softmax{.axis = -1}, {masked}), bias);
    Value* result = join_heads(node_.add(MatMul{}, {weights, for_each_query_head(value)}));

    const Values stages{scores, capped, masked, weights};
    const auto stage = node_.attributes.take<std::int64_t>("qk_matmul_output_mode").value_or(0);
    require(stage >= 0 && stage < std::ssize(stages),
            "qk_matmul_output_mode must be 0 to 3, but is {}", stage);
    Values outputs{cast(result, query_->type.element), key_, value};
    if (node_.output_count > outputs.size()) {
      outputs.push_back(cast(stages[stage], query_->type.element));
    }
    return outputs;
  }

 private:
  Value* list(const Extents& numbers) { return node_.constant(Tensor::vector(numbers)); }
  Value* integer(std::int64_t number) { return node_.constant(Tensor::scalar(number)); }
  Value* real(double number) { return node_.constant(convert(Tensor::scalar(number), work_type_)); }
  Value* cast(Value* value, ElementType type) {
    return value->type.element == type ? value : node_.add(Cast{.to = type}, {value});
  }
  Value* widened(Value* value) { return cast(value, work_type_); }
  Value* size(Value* value, std::int64_t axis) {
    return node_.add(Gather{}, {node_.add(Shape{}, {value}), integer(axis)});
  }
  Value* sizes(Value* value, std::int64_t start, std::optional<std::int64_t> end = std::nullopt) {
    return node_.add(Shape{.start = start, .end = end}, {value});
  }
  Value* unsqueezed(Value* value, const Extents& axes) {
    return node_.add(Unsqueeze{}, {value, list(axes)});
  }
  Value* count_to(Value* limit) { return node_.add(Range{}, {integer(0), limit, integer(1)}); }

  /// Gives [batch, heads, sequence, head size].
  Value* split_heads(Value* operand, std::int64_t heads) {
    const Type& type = operand->type;
    require(
        kFloats.contains(type.element) && (!type.shape || type.shape->size() == (is_flat_ ? 3 : 4)),
        "Q, K and V must be floats, all of rank 3 or all of rank 4, but one is {}", type);
    if (!is_flat_) {
      if (heads != 0) unify(heads, known_size(operand, kHeads), "a head count and its axis");
      return operand;
    }
    require(heads > 0, "operands of rank 3 need a positive q_num_heads and kv_num_heads");
    const Dim hidden = known_size(operand, -1);
    const std::int64_t head_size = hidden.is_number() ? hidden.number() / heads : -1;
    // An operand of unknown rank keeps its leading axes, so that the Transpose checks that rank.
    Value* shape = type.shape
                       ? list({0, 0, heads, head_size})
                       : node_.add(Concat{}, {sizes(operand, 0, -1), list({heads, head_size})});
    return node_.add(Transpose{.perm = {0, 2, 1, 3}}, {node_.add(Reshape{}, {operand, shape})});
  }

  Value* join_heads(Value* heads) {
    if (!is_flat_) return heads;
    const Dim hidden = known_size(heads, kHeads) * known_size(heads, kHeadSize);
    return node_.add(Reshape{}, {node_.add(Transpose{.perm = {0, 2, 1, 3}}, {heads}),
                                 list({0, 0, hidden.is_number() ? hidden.number() : -1})});
  }

  Value* with_past(Input slot, Value* current) {
    Value* past = node_.optional_input(slot);
    return past != nullptr ? node_.add(Concat{.axis = kSequence}, {past, current}) : current;
  }

  /// Repeats each head of keys or values for the group of query heads that shares it.
  Value* for_each_query_head(Value* shared) {
    Value* heads = widened(shared);
    if (known_size(shared, kHeads) == known_size(query_, kHeads)) return heads;
    Value* query_heads = sizes(query_, kHeads, kSequence);
    Value* group = node_.add(Div{}, {query_heads, sizes(shared, kHeads, kSequence)});
    Value* repeated = node_.add(
        Expand{}, {unsqueezed(heads, {kSequence}), node_.add(Concat{}, {group, list({1, 1})})});
    Value* shape =
        node_.add(Concat{}, {sizes(shared, kBatch, kHeads), query_heads, sizes(shared, kSequence)});
    return node_.add(Reshape{.allowzero = true}, {repeated, shape});
  }

  Value* scale() {
    if (const auto given = node_.attributes.take<float>("scale")) return real(*given);
    const Dim head_size = known_size(query_, kHeadSize);
    if (head_size.is_number()) return real(1 / std::sqrt(head_size.number()));
    return node_.add(Reciprocal{}, {node_.add(Sqrt{}, {widened(size(query_, kHeadSize))})});
  }

  Value* softly_capped(Value* scores) {
    const float cap = node_.attributes.take<float>("softcap").value_or(0);
    if (cap <= 0) return scores;
    return node_.add(Mul{},
                     {node_.add(Tanh{}, {node_.add(Div{}, {scores, real(cap)})}), real(cap)});
  }

  Value* as_bias(Value* mask) {
    if (mask->type.element != ElementType::Bool) return widened(mask);
    return node_.add(Where{}, {mask, real(0), real(-INFINITY)});
  }

  Value* given_bias(Value* mask) {
    Value* bias = as_bias(mask);
    if (node_.opset < kPaddingOpset || known_size(mask, -1) == known_size(key_, kSequence)) {
      return bias;
    }
    Value* missing = node_.add(Sub{}, {sizes(key_, kSequence, kHeadSize), sizes(mask, -1)});
    return node_.add(
        Pad{}, {bias, node_.add(Concat{}, {list({0}), missing}), real(-INFINITY), list({-1})});
  }

  /// A query sees the keys up to its own position. The queries follow the past or, in a cache that
  /// is padded, are the last of its valid keys.
  Value* causal_bias() {
    Value* queries = size(query_, kSequence);
    Value* last_seen = count_to(queries);
    Value* past = node_.optional_input(kPastKey);
    if (past != nullptr) last_seen = node_.add(Add{}, {last_seen, size(past, kSequence)});
    last_seen = unsqueezed(last_seen, {1});
    if (Value* lengths = node_.optional_input(kKeyLengths); lengths != nullptr && past == nullptr) {
      Value* offsets = unsqueezed(node_.add(Sub{}, {lengths, queries}), {1, 2, 3});
      last_seen = node_.add(Add{}, {last_seen, offsets});
    }
    return as_bias(node_.add(LessOrEqual{}, {count_to(size(key_, kSequence)), last_seen}));
  }

  Value* padding_bias(Value* lengths) {
    return as_bias(
        node_.add(Less{}, {count_to(size(key_, kSequence)), unsqueezed(lengths, {1, 2, 3})}));
  }

  /// The masks are added to each other first, since they are smaller than the scores.
  Value* total_bias() {
    Value* total = nullptr;
    const auto add = [&](Value* bias) {
      total = total != nullptr ? node_.add(Add{}, {total, bias}) : bias;
    };
    if (Value* mask = node_.optional_input(kMask)) add(given_bias(mask));
    if (node_.attributes.take<bool>("is_causal").value_or(false)) add(causal_bias());
    if (Value* lengths = node_.optional_input(kKeyLengths)) add(padding_bias(lengths));
    return total;
  }

  /// A query that sees no key gets no weights, where Softmax alone would give NaN.
  Value* without_hidden_rows(Value* weights, Value* bias) {
    if (node_.optional_input(kMask) == nullptr && node_.optional_input(kKeyLengths) == nullptr) {
      return weights;
    }
    const bool is_scalar = bias->type.shape && bias->type.shape->empty();
    Value* largest = is_scalar ? bias : node_.add(ReduceMax{}, {bias, list({-1})});
    return node_.add(Where{}, {node_.add(Equal{}, {largest, real(-INFINITY)}), real(0), weights});
  }

  NodeImport& node_;
  /// Half floats are computed in f32 throughout.
  ElementType work_type_ = ElementType::F32;
  /// Whether the heads lie side by side in the last of three axes.
  bool is_flat_ = false;
  Value* query_ = nullptr;
  Value* key_ = nullptr;
};

Values attention(NodeImport& node) { return AttentionImport(node).translate(); }

}  // namespace

Translations attention_translations() { return {{"Attention", 23, kNewestOpset, attention}}; }

}  // namespace ingot
