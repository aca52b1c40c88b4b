// Layers and lookups whose weights are stored in 8 or 4 bits.
#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

/// Scales along the axis, or for a matrix perhaps in blocks along the other one.
Value* stored_weights(Builder& b, const Extents& shape, std::int64_t axis) {
  const bool has_blocks = shape.size() == 2 && b.chance(0.5);
  if (has_blocks != b.slips()) axis = 1 - axis;
  const std::int64_t block_size = has_blocks ? b.pick({3, 8, 8, 32}) : 0;
  Extents scales = b.chance(0.8) ? Extents{shape[axis]} : Extents{};
  if (has_blocks) {
    scales = shape;
    scales[axis] = ceil_divide(shape[axis], block_size);
  }
  const bool is_narrow = has_blocks && b.chance(0.7);
  const double limit = is_narrow ? 7 : 127;
  const ElementType type = is_narrow ? ElementType::I4 : ElementType::I8;
  return b.op(
      "DequantizeLinear",
      {b.weights(shape, {-limit - 1, limit}, type), b.weights(scales, {0.2 / limit, 1 / limit}),
       b.chance(0.15) ? b.weights(scales, {-3, 3}, type) : nullptr},
      {{"axis", axis}, {"block_size", block_size}});
}

Value* round_trip(Builder& b, Value* x) {
  Value* scale = b.filled({}, b.real(0.03, 0.2));
  Value* zero_point = b.filled({}, b.pick({0, 128, 117}), ElementType::U8);
  return b.op("DequantizeLinear",
              {b.op("QuantizeLinear", {x, scale, zero_point}), scale, zero_point});
}

Value* with_tail(Builder& b, Value* y) {
  if (b.chance(0.4)) y = arithmetic(b, y);
  if (b.chance(0.5)) y = activation(b, y);
  return b.chance(0.3) ? round_trip(b, y) : y;
}

Value* quantized_conv_transpose(Builder& b, Value* x) {
  const std::int64_t channels = b.size(x, 1);
  need(channels > 0);
  const std::int64_t rank = b.rank(x) - 2;
  Extents shape = b.list(rank, 1, 3);
  shape.insert(shape.begin(), {channels, b.between(1, 3)});
  return with_tail(
      b, b.op("ConvTranspose", {round_trip(b, x), stored_weights(b, shape, 1)},
              {{"group", b.pick<std::int64_t>({1, channels})}, {"strides", b.list(rank, 1, 2)}}));
}

Value* weights_only_product(Builder& b, Value* x) {
  const std::int64_t inner = b.between(1, 20);
  x = with_tail(b, b.op("MatMul", {x, stored_weights(b, {b.size(x, -1), inner}, 1)}));
  return b.op("MatMul", {x, b.op("Transpose", {stored_weights(b, {3, inner}, 0)})});
}

Value* quantized_lookup(Builder& b, Value* x) {
  Value* indices = b.input(b.sizes(x), {-5, 4}, ElementType::I64);
  return with_tail(b, b.op("Gather", {stored_weights(b, {5, b.between(1, 12)}, 0), indices}));
}

Value* quantized_recurrence(Builder& b, Value* x) {
  constexpr std::int64_t kHidden = 3;
  const auto [name, gates] =
      b.pick({std::pair("RNN", 1), std::pair("GRU", 3), std::pair("LSTM", 4)});
  Value* w = stored_weights(b, {1, gates * kHidden, b.size(x, 2)}, 1);
  Value* r = stored_weights(b, {1, gates * kHidden, kHidden}, 1);
  if (b.chance(0.7)) x = round_trip(b, x);
  if (b.chance(0.5)) {
    x = times(b, x, b.op("ReduceMean", {x, b.integers({b.slips() ? 1 : 2})}));
  }
  return b.op(name, {x, w, r}, {{"hidden_size", kHidden}}, 2)[b.between(0, 1)];
}

}  // namespace

std::vector<Motif> quantized_weight_motifs() {
  return {{"quantized transposed convolution", quantized_conv_transpose, 3, 4},
          {"weights-only product", weights_only_product, 1, 3},
          {"quantized lookup", quantized_lookup, 0, 2},
          {"quantized recurrence", quantized_recurrence, 3, 3}};
}

}  // namespace ingot::test
