#include "tests/random_graphs/motifs/parts.h"

namespace ingot::test {
namespace {

Value* commuted(Builder& b, std::string_view op, Value* x, Value* y) {
  return b.chance(0.5) ? b.op(op, {x, y}) : b.op(op, {y, x});
}

/// Null if no earlier value has x's shape.
Value* earlier_like(Builder& b, const Value* x) {
  Values alike;
  for (Value* value : b.tame_values()) {
    if (std::ranges::equal(b.sizes(value), b.sizes(x), {}, &Size::runs, &Size::runs)) {
      alike.push_back(value);
    }
  }
  return alike.empty() ? nullptr : b.pick(alike);
}

}  // namespace

std::int64_t any_axis(Builder& b, const Value* x) {
  need(b.rank(x) > 0);
  return b.between(-b.rank(x), b.rank(x) - 1);
}

Extents some_axes(Builder& b, const Value* x) {
  need(b.rank(x) > 0);
  Extents axes = b.permutation(b.rank(x));
  axes.resize(b.chance(0.5) ? 1 : b.between(1, b.rank(x)));
  for (std::int64_t& axis : axes) axis -= b.flag(0.3) * b.rank(x);
  return axes;
}

Value* number(Builder& b, double value) {
  if (!b.slips()) return b.filled(Extents(b.flag(0.2), 1), value);
  if (b.chance(0.4)) return b.filled(Extents(b.between(2, 5), 1), value);
  return b.filled({}, value * b.pick({1.002, 0.99, 2.0, -1.0}));
}

Value* same(Builder& b, Value* x) { return b.slips() ? b.op("Sin", {x}) : x; }
Value* plus(Builder& b, Value* x, Value* y) { return commuted(b, "Add", x, y); }
Value* times(Builder& b, Value* x, Value* y) { return commuted(b, "Mul", x, y); }

Value* product_of(Builder& b, Values factors) {
  while (factors.size() > 1) {
    factors = permute(factors, b.permutation(std::ssize(factors)));
    factors[0] = b.op("Mul", {factors[0], factors.back()});
    factors.pop_back();
  }
  return factors[0];
}

Value* ordered(Builder& b, std::string_view op, Value* x, Value* y) {
  return b.slips() ? b.op(op, {y, x}) : b.op(op, {x, y});
}

Value* scaled(Builder& b, Value* x, double factor) {
  if (b.chance(0.5)) return times(b, x, number(b, factor));
  return ordered(b, "Div", x, number(b, 1 / factor));
}

Value* along_axis(Builder& b, const Value* x, std::int64_t axis, Range range) {
  need(axis < b.rank(x) && b.rank(x) > 0);
  axis = normalize_axis(b.slips() ? any_axis(b, x) : axis, b.rank(x));
  Extents shape(b.rank(x) - axis, 1);
  shape[0] = b.size(x, axis);
  if (b.chance(0.3)) shape.insert(shape.begin(), axis + (b.slips() ? 1 : 0), 1);
  return b.weights(shape, range);
}

Value* partner(Builder& b, Value* x, Range range, ElementType type) {
  if (type == ElementType::F32 && range.low < 0 && b.chance(0.3)) {
    if (Value* earlier = earlier_like(b, x)) return earlier;
  }
  const bool is_constant = b.chance(0.5);
  Sizes sizes = b.sizes(x);
  const double narrowing = b.pick({0.0, 0.5});
  for (Size& size : sizes) {
    if (b.chance(narrowing) || (is_constant && size.runs[0] != size.runs[1])) {
      size = 1;
    } else if (std::ranges::max(size.runs) == 1 && b.chance(0.2)) {
      size = 3;
    } else if (!is_constant && b.chance(0.15)) {
      // Broadcasting that only one of the runs shows.
      size = Size(size.runs[0], size.runs[1] == 1 ? 3 : 1);
    }
  }
  if (b.chance(0.3)) sizes.erase(sizes.begin(), sizes.begin() + b.between(0, b.rank(x)));
  if (b.chance(0.07)) sizes.insert(sizes.begin(), b.between(1, 2));
  if (!is_constant) return b.input(sizes, range, type);
  Extents shape;
  for (const Size& size : sizes) shape.push_back(size.runs[0]);
  return b.weights(shape, range, type);
}

Value* activation(Builder& b, Value* x) {
  switch (b.between(0, 9)) {
    case 0:
      return b.op("Clip", {x, b.chance(0.8) ? b.filled({}, b.pick({0.0, -0.5, 1.0})) : nullptr,
                           b.chance(0.8) ? b.filled({}, b.pick({6.0, 0.5})) : nullptr});
    case 1:
      return b.op(b.pick({"LeakyRelu", "Elu", "HardSigmoid"}), {x},
                  {{"alpha", b.pick({0.1F, 1.5F, -0.5F})}});
    case 2:
      return b.op("Gelu", {x}, {{"approximate", std::string(b.pick({"none", "tanh"}))}});
    case 3:
    case 4:
    case 5:
      return b.op("Relu", {x});
    default:
      return b.op(b.pick({"Sigmoid", "Tanh", "HardSwish", "Softplus", "Mish", "Abs", "Neg", "Erf",
                          "Selu", "Softsign", "Swish"}),
                  {x});
  }
}

Value* arithmetic(Builder& b, Value* x) {
  if (b.chance(0.15)) return ordered(b, "Div", x, partner(b, x, {0.5, 2}));
  if (b.chance(0.05)) return b.op("PRelu", {x, partner(b, x)});
  return commuted(b, b.pick({"Add", "Add", "Add", "Mul", "Mul", "Sub", "Max", "Min"}), x,
                  partner(b, x));
}

Value* batch_norm(Builder& b, Value* x) {
  const std::int64_t channels = b.size(x, 1);
  return b.op("BatchNormalization",
              {x, b.slips() ? b.input({channels}) : b.weights({channels}), b.weights({channels}),
               b.weights({channels}), b.weights({channels}, {0.2, 2})},
              {{"epsilon", b.pick({1e-5F, 0.1F})}});
}

Value* linear(Builder& b, Value* x, std::int64_t width) {
  Value* y = b.op("MatMul", {x, b.weights({b.size(x, -1), width})});
  return b.chance(0.7) ? plus(b, y, along_axis(b, y, -1)) : y;
}

Value* cast(Builder& b, Value* x, ElementType type) {
  return b.op("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}});
}

Value* transpose(Builder& b, Value* x, const Permutation& order) {
  return b.op("Transpose", {x}, {{"perm", order}});
}

Value* reduce(Builder& b, std::string_view op, Value* x, const Extents& axes, bool keeps) {
  return b.op(op, {x, b.integers(axes)}, {{"keepdims", keeps ? 1 : 0}});
}

Value* slice(Builder& b, Value* x, std::int64_t axis) {
  const std::int64_t step = b.pick({1, 1, 1, 1, 2, 2, 3, -1, -2});
  auto start = b.pick<std::int64_t>({0, 0, 0, 1, 1, -1, -2, -9});
  auto end = b.pick<std::int64_t>({INT64_MAX, INT64_MAX, INT32_MAX, 1, 2, 3, 4, -1});
  if (step < 0) {
    start = b.pick<std::int64_t>({-1, -1, 2, INT64_MAX});
    end = b.pick<std::int64_t>({INT64_MIN, -9, 0});
  }
  return b.op("Slice", {x, b.integers({start}), b.integers({end}), b.integers({axis}),
                        step != 1 || b.chance(0.5) ? b.integers({step}) : nullptr});
}

Value* gather(Builder& b, Value* x, std::int64_t axis) {
  const std::int64_t size = std::ranges::min(b.sizes(x)[normalize_axis(axis, b.rank(x))].runs);
  need(size > 0);
  const Range range{-static_cast<double>(size), static_cast<double>(size - 1)};
  const auto shape = b.pick<Extents>({{}, {}, {}, {1}, {2}, {size}, {2, 1}, {0}});
  const ElementType type = b.pick({ElementType::I64, ElementType::I64, ElementType::I32});
  Value* indices = b.chance(0.15) ? b.input(Sizes(shape.begin(), shape.end()), range, type)
                                  : b.weights(shape, range, type);
  return b.op("Gather", {x, indices}, {{"axis", axis}});
}

Value* size_of(Builder& b, Value* x, std::int64_t axis) {
  need(axis < b.rank(x) && b.rank(x) > 0);
  axis = normalize_axis(axis, b.rank(x));
  if (b.chance(0.3)) return b.op("Shape", {x}, {{"start", axis}, {"end", axis + 1}});
  Value* shape = b.op("Shape", {x});
  if (b.chance(0.3)) return b.op("Slice", {shape, b.integers({axis}), b.integers({axis + 1})});
  return b.op("Unsqueeze", {b.op("Gather", {shape, b.integer(axis)}), b.integers({0})});
}

}  // namespace ingot::test
