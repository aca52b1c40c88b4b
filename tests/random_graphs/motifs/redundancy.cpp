// Work that is, or only seems to be, needless: no-ops, duplicates and casts, in several types.
#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

Value* no_op(Builder& b, Value* x) {
  switch (b.between(0, 8)) {
    case 0:
      return b.op(b.pick({"Identity", "Dropout", "Sum", "Max"}), {x});
    case 1:
      return ordered(b, b.pick({"Mul", "Div", "Pow"}), x, number(b, 1));
    case 2:
      return ordered(b, b.pick({"Add", "Sub"}), x,
                     b.op("ConstantOfShape", {b.op("Shape", {partner(b, x)})}));
    case 3:
      return b.op("Where", {partner(b, x, {b.pick({0.0, 1.0}), 1}, ElementType::Bool), x,
                            b.chance(0.5) ? x : partner(b, x)});
    case 4:
      return b.op("Neg", {b.op(b.slips() ? "Abs" : "Neg", {x})});
    case 5:
      return b.op(b.pick({"ReduceSum", "ReduceL1", "ReduceSumSquare"}), {x},
                  {{"noop_with_empty_axes", b.flag(0.8)}});
    case 6:
      return b.op("Gather", {x, b.integers(identity_permutation(b.sizes(x).at(0).runs[0]))});
    case 7:
      return times(b, x,
                   b.op("Expand", {number(b, b.pick({0, 1})), b.op("Shape", {partner(b, x)})}));
    default:
      return activation(b, activation(b, x));
  }
}

Value* no_ops(Builder& b, Value* x) { return no_op(b, no_op(b, x)); }

Value* decayed_weights(Builder& b, Value* x) {
  const Value* ordinary = b.weights({2, 2});
  Tensor weights = ordinary->constant()->clone();
  weights.mutable_values<float>()[0] = 1e-40F;
  Value* column = b.op("Unsqueeze", {x, b.integers({-1})});
  return b.op("MatMul", {b.op("Concat", {column, column}, {{"axis", std::int64_t{-1}}}),
                         b.constant(weights)});
}

Value* bounds(Builder& b, Value* x) {
  for (std::int64_t left = b.between(2, 3); left > 0; --left) {
    Value* limit = b.filled(Extents(b.slips() ? 5 : 0, 1), b.pick({-0.5, 0.0, 0.5}));
    x = b.chance(0.4) ? activation(b, x) : ordered(b, b.pick({"Min", "Max"}), x, limit);
    if (b.chance(0.3)) x = b.op("Clip", {x, b.weights({}), b.weights({})});
  }
  return x;
}

/// Two nodes that are equal, or that differ in one attribute or in the order of their inputs.
Value* duplicates(Builder& b, Value* x) {
  Value* other = partner(b, x);
  const std::int64_t kind = b.between(0, 3);
  const auto branch = [&] {
    if (kind == 0) return b.op("LeakyRelu", {x}, {{"alpha", b.pick({0.1F, 0.2F})}});
    if (kind == 1) return b.op("Softmax", {x}, {{"axis", any_axis(b, x)}});
    if (kind == 2) return times(b, x, number(b, 2));
    return b.op(b.pick({"Sub", "Add"}), b.chance(0.5) ? Values{x, other} : Values{other, x});
  };
  return b.op("Add", {branch(), activation(b, branch())});
}

Value* casts(Builder& b, Value* x) {
  using enum ElementType;
  Value* y = b.input(b.sizes(x), {b.pick({0.0, -150.0}), 150}, b.pick({F32, F32, I32, I64, F64}));
  for (std::int64_t left = b.between(1, 3); left > 0; --left) {
    y = cast(b, y, b.pick({F32, F64, F16, BF16, I64, I32, I16, I8, U8, Bool}));
    if (b.chance(0.2)) y = transpose(b, y, b.permutation(b.rank(y)));
  }
  y = b.op("Sin", {cast(b, y, F32)});
  return b.chance(0.5) ? plus(b, x, y) : y;
}

/// Integer division truncates and narrow sums wrap, so the algebra of real numbers does not hold.
Value* integer_arithmetic(Builder& b, Value* x) {
  using enum ElementType;
  const ElementType type = b.pick({I32, I64, I64, U8, I8});
  const Range range{type == U8 ? 0.0 : -9.0, 9};
  Value* y = b.input(b.sizes(x), range, type);
  if (byte_width(type) >= 4 && b.chance(0.3)) {
    y = b.op("MatMul", {y, b.weights({b.size(y, -1), 3}, range, type)});
  }
  for (std::int64_t left = b.between(2, 4); left > 0; --left) {
    Value* operand =
        b.chance(0.7) ? b.filled({}, b.pick({1, 2, 3, 7}), type) : partner(b, y, {1, 9}, type);
    y = b.op(b.pick({"Add", "Sub", "Mul", "Mul", "Div", "Div", "Max", "Mod"}), {y, operand});
  }
  return b.op("Sin", {cast(b, y, F32)});
}

Value* logic(Builder& b, Value* x) {
  Value* test = b.op(b.pick({"Less", "Greater", "LessOrEqual", "Equal"}), {x, partner(b, x)});
  for (std::int64_t left = b.between(0, 2); left > 0; --left) {
    test = b.chance(0.6) ? b.op("Not", {test})
                         : b.op(b.pick({"And", "Or", "Xor"}),
                                {test, partner(b, x, {0, 1}, ElementType::Bool)});
  }
  return b.op("Where", {test, x, partner(b, x)});
}

Value* other_precision(Builder& b, Value* x) {
  const ElementType type = b.pick({ElementType::F16, ElementType::F16, ElementType::F64});
  Value* y = b.input(b.sizes(x), {}, type);
  y = b.op("MatMul", {y, b.weights({b.size(y, -1), 3}, {-0.5, 0.5}, type)});
  y = b.op(b.pick({"Add", "Mul"}), {y, partner(b, y, {}, type)});
  return cast(b, b.op(b.pick({"Relu", "Tanh", "Transpose"}), {y}), ElementType::F32);
}

Value* one_hot_product(Builder& b, Value* x) {
  const std::int64_t depth = b.between(1, 5);
  const ElementType type = b.pick({ElementType::I32, ElementType::I64});
  Value* indices = b.input(b.sizes(x), {-7, 7}, type);
  Value* vectors = nullptr;
  if (b.chance(0.5)) {
    Value* values = b.constant(Tensor::vector<float>({b.slips() ? 0.5F : 0, 1}));
    vectors = b.op("OneHot", {indices, b.integer(depth), values});
  } else {
    Extents classes = identity_permutation(depth);
    if (b.slips()) ++classes.back();
    Value* column = b.slips() ? indices : b.op("Unsqueeze", {indices, b.integers({-1})});
    vectors =
        cast(b, b.op("Equal", {column, cast(b, b.integers(classes), type)}), ElementType::F32);
  }
  Value* rows = linear(b, vectors, 3);
  return activation(b, times(b, rows, partner(b, rows)));
}

}  // namespace

std::vector<Motif> redundancy_motifs() {
  return {{"no-ops", no_ops},
          {"bounds", bounds, 0, 4},
          {"decayed weights", decayed_weights, 1, 3},
          {"duplicates", duplicates},
          {"casts", casts},
          {"integer arithmetic", integer_arithmetic},
          {"one-hot product", one_hot_product, 1, 3},
          {"logic", logic, 0, 4},
          {"other precision", other_precision}};
}

}  // namespace ingot::test
