// Graphs that were quantized elsewhere. Scales are coarse, so that few values lie near a step.
#include "ir/ops/convolution/window.h"
#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

struct Grid {
  Value* scale;
  Value* zero_point;
};

Grid any_grid(Builder& b) {
  const ElementType type = b.pick({ElementType::U8, ElementType::U8, ElementType::I8});
  const double lowest = type == ElementType::U8 ? 0 : -128;
  return {b.filled({}, b.real(0.03, 0.2)), b.filled({}, lowest + b.pick({0, 128, 117, 250}), type)};
}

Value* quantize(Builder& b, Value* x, Grid grid) {
  return b.op("QuantizeLinear", {x, grid.scale, grid.zero_point});
}

Value* dequantize(Builder& b, Value* codes, Grid grid) {
  return b.op("DequantizeLinear", {codes, grid.scale, grid.zero_point});
}

Value* round_trip(Builder& b, Value* x, Grid grid) {
  Value* codes = quantize(b, x, grid);
  if (b.chance(0.1)) codes = transpose(b, codes, b.permutation(b.rank(x)));
  if (b.slips()) grid.scale = b.filled({}, b.pick({0.0713, -0.0713}));
  return dequantize(b, codes, grid);
}

Value* round_trip(Builder& b, Value* x) { return round_trip(b, x, any_grid(b)); }

Value* quantized_weights(Builder& b, const Extents& shape, std::int64_t axis) {
  const bool is_signed = b.chance(0.7);
  const ElementType type = is_signed ? ElementType::I8 : ElementType::U8;
  const double middle = is_signed ? 0 : 128;
  if (b.slips()) axis = 1 - axis;
  const Extents channels = b.chance(0.5) ? Extents{shape[axis]} : Extents{};
  const double offset = b.pick({0, 0, 9});
  return b.op(
      "DequantizeLinear",
      {b.weights(shape, {middle - 128, middle + 127}, type), b.weights(channels, {0.002, 0.008}),
       b.weights(channels, {middle - offset, middle + offset}, type)},
      {{"axis", axis}});
}

Value* with_quantized_tail(Builder& b, Value* y) {
  if (b.chance(0.3)) y = arithmetic(b, y);
  if (b.chance(0.2)) y = plus(b, y, round_trip(b, partner(b, y)));
  if (b.chance(0.5)) y = activation(b, y);
  return b.chance(0.7) ? round_trip(b, y) : y;
}

Value* quantized_convolution(Builder& b, Value* x) {
  x = round_trip(b, x);
  if (b.chance(0.15)) x = b.op("Pad", {x, b.integers({0, 0, 1, 0, 0, 0, 1, 1})});
  const std::int64_t channels = b.size(x, 1);
  need(channels > 0);
  const auto group = b.pick<std::int64_t>({1, 1, channels});
  const std::int64_t maps = b.chance(0.5) ? channels : group * 2;
  const std::int64_t edge = b.pick({1, 3});
  Value* y = b.op("Conv",
                  {x, quantized_weights(b, {maps, channels / group, edge, edge}, 0),
                   b.chance(0.6) ? b.weights({maps}) : nullptr},
                  {{"group", group}, {"pads", Extents(4, edge / 2)}, {"strides", b.list(2, 1, 2)}});
  return with_quantized_tail(b, b.chance(0.15) ? batch_norm(b, y) : y);
}

Value* quantized_product(Builder& b, Value* x) {
  if (b.chance(0.3)) {
    x = b.op(b.pick({"LayerNormalization", "RMSNormalization"}),
             {arithmetic(b, x), b.weights({b.size(x, -1)})}, {{"epsilon", 0.1F}});
  }
  x = round_trip(b, x);
  const std::int64_t depth = b.size(x, -1);
  const std::int64_t width = b.chance(0.5) ? depth : 3;
  if (b.rank(x) == 2 && b.chance(0.5)) {
    return with_quantized_tail(
        b, b.op("Gemm", {x, quantized_weights(b, {width, depth}, 0), b.weights({width})},
                {{"transB", 1}, {"alpha", b.pick({1.0F, 0.5F})}}));
  }
  const auto product = [&] { return b.op("MatMul", {x, quantized_weights(b, {depth, width}, 1)}); };
  return with_quantized_tail(b, b.chance(0.3) ? b.op("Sub", {product(), product()}) : product());
}

/// Each row is scaled to fill the codes at run time.
Value* dynamic_product(Builder& b, Value* x) {
  const std::int64_t depth = b.size(x, -1);
  if (b.chance(0.6)) {
    x = b.op(b.pick({"LayerNormalization", "RMSNormalization"}), {x, b.weights({depth})},
             {{"epsilon", 0.1F}});
  }
  Value* data = b.chance(0.5) ? times(b, x, b.weights({depth}, {0.5, 2})) : x;
  if (b.chance(0.3)) data = plus(b, data, b.weights({depth}));
  const int zero_point = b.pick({0, 100, 128});
  Value* axes = b.integers({b.slips() ? 0 : -1});
  const auto reach = [&](std::string_view extreme, int steps) {
    return times(b, b.op(extreme, {data, axes}), b.filled({}, 1 / static_cast<float>(steps)));
  };
  Values bounds{reach("ReduceMax", (b.slips() ? 200 : 255) - zero_point), b.filled({}, 1e-3)};
  if (zero_point > 0) bounds.push_back(reach("ReduceMin", -zero_point));
  Value* scale = b.op("Max", bounds);
  const Grid grid{b.filled({}, 1), b.filled({}, zero_point, ElementType::U8)};
  Value* steps = round_trip(b, b.op("Div", {data, scale}), grid);
  Value* y = times(b, b.op("MatMul", {steps, quantized_weights(b, {depth, depth}, 1)}), scale);
  if (b.chance(0.5)) y = plus(b, y, x);
  return b.chance(0.3) ? gather(b, y, any_axis(b, y)) : with_quantized_tail(b, y);
}

/// As ONNX Runtime's dynamic quantizer writes it. A slip gives the data another zero point.
Value* integer_layer(Builder& b, Value* x) {
  const bool convolves = b.rank(x) >= 3 && b.chance(0.6);
  const std::int64_t depth = b.size(x, convolves ? 1 : -1);
  need(depth > 0);
  const auto group = b.pick<std::int64_t>({1, 1, depth, depth % 2 == 0 ? 2 : 1});
  const std::int64_t maps = b.chance(0.5) ? depth : 2 * group;
  Extents shape{depth, maps};
  Attributes attributes;
  if (convolves) {
    const std::int64_t axes = b.rank(x) - 2;
    shape = with_spatial(maps, depth / group, b.list(axes, 1, 3));
    attributes = {{"group", group}, {"strides", b.list(axes, 1, 2)}};
    if (b.chance(0.6))
      attributes["pads"] = b.list(2 * axes, 0, 1);
    else if (b.chance(0.3))
      attributes["auto_pad"] = std::string("SAME_UPPER");
  }
  const ElementType type = b.pick({ElementType::U8, ElementType::I8});
  const double middle = type == ElementType::U8 ? 128 : 0;
  const double offset = b.pick({0, 20});
  Value* offsets = b.weights(b.chance(0.5) ? Extents{maps} : Extents{},
                             {middle - offset, middle + offset}, type);
  const Values data = b.op("DynamicQuantizeLinear", {x}, {}, 3);
  Value* sums = b.op(
      convolves ? "ConvInteger" : "MatMulInteger",
      {data[0], b.weights(shape, {middle - 128, middle + 127}, type),
       b.slips() ? b.filled({}, 7, ElementType::U8) : data[2], b.chance(0.8) ? offsets : nullptr},
      attributes);
  if (b.chance(0.4)) sums = plus(b, sums, b.filled({}, 1234, ElementType::I32));
  Value* y = times(b, cast(b, sums, ElementType::F32), times(b, data[1], b.filled({}, 0.004)));
  return b.chance(0.5) ? activation(b, plus(b, y, along_axis(b, y, convolves ? 1 : -1))) : y;
}

Value* between_pairs(Builder& b, Value* x) {
  const Grid grid = any_grid(b);
  x = round_trip(b, x, grid);
  for (std::int64_t left = b.between(0, 2); left > 0; --left) {
    switch (b.between(0, 5)) {
      case 0:
        x = b.op(b.pick({"MaxPool", "AveragePool"}), {x},
                 {{"kernel_shape", b.list(b.rank(x) - 2, 1, 3)}, {"ceil_mode", b.flag()}});
        break;
      case 1:
        x = b.op("Concat", {x, round_trip(b, activation(b, x))}, {{"axis", any_axis(b, x)}});
        break;
      case 2:
        x = slice(b, transpose(b, x, b.permutation(b.rank(x))), any_axis(b, x));
        break;
      case 3:
        x = b.pick({plus, times})(b, x, round_trip(b, partner(b, x)));
        break;
      default:
        x = activation(b, x);
    }
  }
  return round_trip(b, x, b.chance(0.5) ? grid : any_grid(b));
}

Value* per_axis_pair(Builder& b, Value* x) {
  x = transpose(b, x, b.permutation(b.rank(x)));
  const std::int64_t axis = any_axis(b, x);
  Value* scale = b.weights({b.size(x, axis)}, {0.05, 0.2});
  Value* zero_point = b.weights({b.size(x, axis)}, {100, 150}, ElementType::U8);
  x = b.op("QuantizeLinear", {x, scale, zero_point}, {{"axis", axis}});
  x = b.op("DequantizeLinear", {x, scale, zero_point}, {{"axis", axis}});
  return b.chance(0.5) ? transpose(b, x, b.permutation(b.rank(x))) : gather(b, x, any_axis(b, x));
}

Value* quantized_operator(Builder& b, Value* x) {
  const bool convolves = b.rank(x) == 4;
  const Extents shape = convolves ? Extents{3, b.size(x, 1), 1, 1} : Extents{b.size(x, -1), 3};
  const Grid in = any_grid(b);
  const Grid out = any_grid(b);
  Value* bias = convolves ? b.weights({3}, {-999, 999}, ElementType::I32) : nullptr;
  Value* codes =
      b.op(convolves ? "QLinearConv" : "QLinearMatMul",
           {quantize(b, x, in), in.scale, in.zero_point,
            b.weights(shape, {-128, 127}, ElementType::I8), b.filled({}, 0.0051),
            b.filled({}, b.pick({0, 5}), ElementType::I8), out.scale, out.zero_point, bias});
  return dequantize(b, codes, out);
}

}  // namespace

std::vector<Motif> quantization_motifs() {
  return {{"quantized convolution", quantized_convolution, 4, 4},
          {"quantized product", quantized_product, 2, 3},
          {"dynamic product", dynamic_product, 2, 3},
          {"integer layer", integer_layer, 2, 4},
          {"between pairs", between_pairs, 3, 4},
          {"per-axis pair", per_axis_pair, 2, 4},
          {"quantized operator", quantized_operator, 2, 4}};
}

}  // namespace ingot::test
