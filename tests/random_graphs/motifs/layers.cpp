// Convolutions, matrix products and poolings, with what can fold or fuse into them.
#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

Value* channel_step(Builder& b, Value* x, std::int64_t axis) {
  const char* op = b.pick({"Add", "Sub", "Mul", "Div"});
  const Range range = b.pick<Range>({{0.5, 2}, {-2, -0.5}});
  Value* operand = b.chance(0.25) ? number(b, range.low) : along_axis(b, x, axis, range);
  return b.chance(0.75) ? b.op(op, {x, operand}) : b.op(op, {operand, x});
}

Value* with_tail(Builder& b, Value* x, std::int64_t channel_axis) {
  for (std::int64_t left = b.between(0, 4); left > 0; --left) {
    switch (b.between(0, 3)) {
      case 0:
        if (b.rank(x) >= 2) x = batch_norm(b, x);
        break;
      case 1:
        x = channel_step(b, x, channel_axis);
        break;
      case 2:
        x = arithmetic(b, x);
        break;
      default:
        x = activation(b, x);
    }
  }
  return x;
}

Value* padded(Builder& b, Value* x) {
  const std::int64_t rank = b.rank(x);
  Extents pads = b.list(2 * rank, b.slips() ? -1 : 0, 2);
  if (!b.slips()) pads[0] = pads[1] = pads[rank] = pads[rank + 1] = 0;
  Value* axes = nullptr;
  if (b.chance(0.2)) {
    axes = b.integers({-1});
    pads = b.list(2, 0, 2);
  }
  Value* fill = b.chance(0.5) ? nullptr : b.filled({}, b.pick({0.0, 0.0, 0.0, 0.5, -9.0}));
  const std::string mode = b.slips() ? b.pick({"reflect", "edge", "wrap"}) : "constant";
  return b.op("Pad", {x, b.integers(pads), fill, axes}, {{"mode", mode}});
}

/// What a layer may absorb from its input's side.
Value* with_head(Builder& b, Value* x) {
  if (b.chance(0.15)) x = b.chance(0.5) ? batch_norm(b, x) : channel_step(b, x, 1);
  if (b.chance(0.15)) x = b.op("Relu", {x});
  return b.chance(0.35) ? padded(b, x) : x;
}

Attributes window(Builder& b, const Extents& kernel) {
  const std::int64_t axes = std::ssize(kernel);
  Attributes attributes{{"kernel_shape", kernel}};
  if (b.chance(0.35)) attributes["strides"] = b.list(axes, 1, 3);
  if (b.chance(0.15)) attributes["dilations"] = b.list(axes, 1, 2);
  if (b.chance(0.2)) {
    attributes["auto_pad"] = std::string(b.pick({"SAME_UPPER", "SAME_LOWER", "VALID"}));
  } else if (b.chance(0.6)) {
    Extents pads;
    for (std::int64_t i = 0; i < 2 * axes; ++i) pads.push_back(b.between(0, kernel[i % axes] - 1));
    attributes["pads"] = pads;
  }
  return attributes;
}

Value* convolved(Builder& b, Value* x, bool is_transposed) {
  const std::int64_t channels = b.size(x, 1);
  need(channels > 0);
  const auto group = b.pick<std::int64_t>({1, 1, channels, channels % 2 == 0 ? 2 : 1});
  const std::int64_t maps = b.chance(0.5) ? channels : group * b.between(1, 3);
  Extents shape = b.list(b.rank(x) - 2, 1, b.pick({1, 3, 3}));
  Attributes attributes = window(b, shape);
  attributes["group"] = group;
  if (is_transposed && b.chance(0.2)) attributes["output_padding"] = b.list(b.rank(x) - 2, 0, 1);
  shape.insert(shape.begin(),
               {is_transposed ? channels : maps, (is_transposed ? maps : channels) / group});
  Value* weights =
      b.slips() ? b.input(Sizes(shape.begin(), shape.end())) : b.weights(shape, {-0.5, 0.5});
  Value* bias = b.slips() ? b.input({maps}) : b.weights({maps});
  return b.op(is_transposed ? "ConvTranspose" : "Conv",
              {x, weights, b.chance(0.6) ? bias : nullptr}, attributes);
}

Value* convolution(Builder& b, Value* x) {
  return with_tail(b, convolved(b, with_head(b, x), false), 1);
}

Value* deconvolution(Builder& b, Value* x) {
  return with_tail(b, convolved(b, with_head(b, x), true), 1);
}

/// Two layers with the same weights, of which each folds something else.
Value* twin_convolutions(Builder& b, Value* x) {
  Value* first = convolved(b, x, b.chance(0.2));
  NodeSpec twin = first->producer()->spec();
  twin.inputs[0] = b.chance(0.7) ? activation(b, x) : x;
  const Values both{with_tail(b, first, 1), with_tail(b, b.add(std::move(twin))[0], 1)};
  return b.chance(0.5) ? b.op("Add", both) : b.op("Concat", both, {{"axis", 1}});
}

Value* pooling(Builder& b, Value* x) {
  x = with_head(b, b.chance(0.3) ? convolved(b, x, false) : x);
  if (b.chance(0.1)) return b.op(b.pick({"GlobalAveragePool", "GlobalMaxPool"}), {x});
  if (b.chance(0.15)) {
    Extents axes = identity_permutation(b.rank(x));
    axes.erase(axes.begin(), axes.begin() + (b.slips() ? 1 : 2));
    return reduce(b, "ReduceMean", x, axes, b.chance(0.5));
  }
  Attributes attributes = window(b, b.list(b.rank(x) - 2, 1, 3));
  attributes["ceil_mode"] = b.flag(0.4);
  const bool averages = b.chance(0.6);
  if (averages) attributes["count_include_pad"] = b.flag();
  if (!averages && b.chance(0.2)) {
    const Values results = b.op("MaxPool", {x}, attributes, 2);
    return b.chance(0.5) ? results[0] : b.op("Sin", {cast(b, results[1], ElementType::F32)});
  }
  return b.op(averages ? "AveragePool" : "MaxPool", {x}, attributes);
}

/// Whatever follows a convolution is offered its data in another layout.
Value* behind_convolution(Builder& b, Value* x) {
  x = convolved(b, x, false);
  return apply(b, b.pick(b.chance(0.7) ? movement_motifs() : motifs()), x);
}

/// As converters from TensorFlow write it.
Value* channels_last_network(Builder& b, Value* x) {
  for (std::int64_t left = b.between(1, 2); left > 0; --left) {
    x = transpose(b, x, to_channels_first(b.rank(x)));
    x = b.chance(0.7) ? convolved(b, x, false) : pooling(b, x);
    need(b.rank(x) >= 3);
    x = transpose(b, x, b.slips() ? b.permutation(b.rank(x)) : to_channels_last(b.rank(x)));
    x = activation(b, b.chance(0.5) ? channel_step(b, x, -1) : arithmetic(b, x));
  }
  return x;
}

Value* gemm(Builder& b, Value* x) {
  if (b.chance(0.2)) x = transpose(b, x, {1, 0});
  if (b.chance(0.2)) x = channel_step(b, x, 1);
  const std::int64_t transposes_data = b.flag(0.2);
  const std::int64_t transposes_weights = b.flag();
  const std::int64_t depth = b.size(x, 1 - transposes_data);
  const std::int64_t width = b.chance(0.4) ? depth : b.between(1, 5);
  const Size rows = b.sizes(x)[transposes_data];
  Value* weights =
      b.weights(transposes_weights != 0 ? Extents{width, depth} : Extents{depth, width});
  Value* addend = b.chance(0.2)
                      ? b.input({rows, width})
                      : b.weights(b.pick<Extents>({{width}, {1, width}, {}, {rows.runs[0], 1}}));
  return with_tail(b,
                   b.op("Gemm", {x, weights, b.chance(0.8) ? addend : nullptr},
                        {{"transA", transposes_data},
                         {"transB", transposes_weights},
                         {"alpha", b.pick({1.0F, 1.0F, -0.5F})},
                         {"beta", b.pick({1.0F, 1.0F, 2.0F, 0.0F})}}),
                   1);
}

Value* matmul(Builder& b, Value* x) {
  if (b.chance(0.2)) x = channel_step(b, x, -1);
  if (b.chance(0.2)) x = transpose(b, x, b.permutation(b.rank(x)));
  const std::int64_t depth = b.size(x, -1);
  const std::int64_t width = b.chance(0.4) ? depth : b.between(1, 5);
  if (b.chance(0.15)) {
    Value* other = b.chance(0.5) ? b.weights({width, depth}) : b.input({width, depth});
    return with_tail(b, b.op("MatMul", {x, transpose(b, other, {1, 0})}), -1);
  }
  if (b.chance(0.1)) return with_tail(b, b.op("MatMul", {b.weights({2, b.size(x, -2)}), x}), -1);
  const auto shape =
      b.slips() ? b.pick<Extents>({{depth}, {1, depth, width}}) : Extents{depth, width};
  return with_tail(b, b.op("MatMul", {x, b.weights(shape)}), -1);
}

/// Gemm takes only matrices, so exporters flatten its data and restore the result.
Value* flattened_gemm(Builder& b, Value* x) {
  const std::int64_t depth = b.size(x, -1);
  Value* rows = b.op("Reshape", {x, b.integers({-1, depth})});
  Value* y = b.op("Gemm", {rows, b.weights({depth, depth}), b.weights({depth})});
  if (b.chance(0.4)) y = b.pick({activation, arithmetic})(b, y);
  Value* like = b.slips() ? b.op("Transpose", {x}) : x;
  return with_tail(b, b.op("Reshape", {y, b.op("Shape", {like})}), -1);
}

/// Several products of one value, as for Q, K and V or a gated feed-forward layer.
Value* parallel_products(Builder& b, Value* x) {
  const std::int64_t width = b.between(1, 5);
  Values products;
  for (std::int64_t left = b.between(2, 3); left > 0; --left) {
    Value* y = linear(b, same(b, x), width);
    products.push_back(b.chance(0.3) ? activation(b, y) : y);
  }
  return product_of(b, products);
}

Value* sweep(Builder& b, Value* x) {
  x = with_tail(b, b.chance(0.3) ? b.op("MatMul", {x, b.input({b.sizes(x).back(), 3})}) : x, -1);
  if (b.chance(0.6)) {
    Value* square = b.chance(0.5) ? b.op("Mul", {x, x}) : ordered(b, "Pow", x, number(b, 2));
    x = b.op(b.pick({"Sqrt", "Log", "Reciprocal", "Exp"}), {b.op("Sum", {square, number(b, 0.5)})});
  }
  return with_tail(b, x, -1);
}

/// An activation behind nodes that only move a layer's results.
Value* late_activation(Builder& b, Value* x) {
  Value* y = convolved(b, x, b.chance(0.2));
  if (b.chance(0.4)) y = b.op("MaxPool", {y}, window(b, b.list(b.rank(y) - 2, 1, 2)));
  if (b.chance(0.5)) {
    y = b.op("Concat", {b.op("Flatten", {y}), b.op("Flatten", {convolved(b, x, false)})},
             {{"axis", 1}});
  }
  return activation(b, b.chance(0.5) ? transpose(b, y, b.permutation(b.rank(y))) : y);
}

/// A selection behind layers that may, or may not, work row by row.
Value* selected_rows(Builder& b, Value* x) {
  for (std::int64_t left = b.between(1, 4); left > 0; --left) {
    switch (b.between(0, 7)) {
      case 0:
      case 1:
        x = linear(b, x, b.chance(0.6) ? b.size(x, -1) : 3);
        break;
      case 2:
        x = b.op("LayerNormalization", {x, b.weights({b.size(x, -1)})},
                 {{"axis", b.slips() ? any_axis(b, x) : -1}});
        break;
      case 3:
        x = b.op(b.pick({"Softmax", "LogSoftmax"}), {x}, {{"axis", any_axis(b, x)}});
        break;
      case 4:
        x = transpose(b, x, b.permutation(b.rank(x)));
        break;
      default:
        x = with_tail(b, x, -1);
    }
  }
  return b.pick({gather, slice})(b, x, any_axis(b, x));
}

Value* subsampled_convolution(Builder& b, Value* x) {
  x = convolution(b, x);
  if (b.chance(0.5)) return b.pick({gather, slice})(b, x, any_axis(b, x));
  return b.op(b.pick({"MaxPool", "AveragePool"}), {x}, window(b, Extents(b.rank(x) - 2, 1)));
}

}  // namespace

std::vector<Motif> layer_motifs() {
  return {{"convolution", convolution, 3, 5},
          {"2-D convolution", convolution, 4, 4},
          {"deconvolution", deconvolution, 3, 4},
          {"twin convolutions", twin_convolutions, 3, 4},
          {"behind a convolution", behind_convolution, 3, 4},
          {"pooling", pooling, 3, 4},
          {"channels-last network", channels_last_network, 4, 4},
          {"Gemm", gemm, 2, 2},
          {"MatMul", matmul},
          {"flattened Gemm", flattened_gemm, 3, 4},
          {"parallel products", parallel_products, 2, 3},
          {"sweep", sweep},
          {"late activation", late_activation, 3, 4},
          {"selected rows", selected_rows, 2, 4},
          {"subsampled convolution", subsampled_convolution, 3, 4}};
}

}  // namespace ingot::test
