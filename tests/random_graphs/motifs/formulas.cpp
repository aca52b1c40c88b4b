// Normalizations and activations, written out as exporters do.
#include <numbers>

#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

Value* square(Builder& b, Value* x) {
  return b.chance(0.5) ? b.op("Pow", {x, number(b, 2)}) : times(b, x, same(b, x));
}

Value* statistic(Builder& b, std::string_view op, Value* x, const Extents& axes) {
  need(std::ranges::min(axes) >= -b.rank(x) && std::ranges::max(axes) < b.rank(x));
  if (op == "ReduceMean" && axes.size() == 1 && b.chance(0.15)) {
    const auto count = static_cast<double>(b.sizes(x)[normalize_axis(axes[0], b.rank(x))].runs[0]);
    return scaled(b, statistic(b, "ReduceSum", x, axes), 1 / count);
  }
  if (b.chance(0.1)) {
    // JAX drops the axes and puts them back.
    return b.op("Unsqueeze",
                {reduce(b, op, x, axes, false), b.integers(b.slips() ? some_axes(b, x) : axes)});
  }
  return reduce(b, b.slips() ? "ReduceL1" : op, x, b.slips() ? some_axes(b, x) : axes, !b.slips());
}

/// Mostly the last axes, as the fused operators need.
Extents normalized_axes(Builder& b, const Value* x) {
  if (b.chance(0.2)) return some_axes(b, x);
  if (b.rank(x) >= 2 && b.chance(0.2)) return {-2, -1};
  return {b.pick<std::int64_t>({-1, b.rank(x) - 1})};
}

Value* over_root(Builder& b, Value* x, Value* variance) {
  Value* epsilon = number(b, b.pick({1e-5, 1e-2, 0.3}));
  Value* sum = b.slips() ? variance : plus(b, variance, epsilon);
  if (b.chance(0.15)) return times(b, x, b.op("Pow", {sum, number(b, -0.5)}));
  Value* root = b.op("Sqrt", {sum});
  if (sum == variance) root = plus(b, root, epsilon);
  if (b.chance(0.5)) return ordered(b, "Div", x, root);
  return times(b, x,
               b.chance(0.5) ? b.op("Reciprocal", {root}) : b.op("Div", {number(b, 1), root}));
}

Value* with_affine(Builder& b, Value* x, std::int64_t axis) {
  if (b.chance(0.7)) x = times(b, x, b.slips() ? partner(b, x) : along_axis(b, x, axis));
  if (b.chance(0.6)) x = plus(b, x, b.slips() ? partner(b, x) : along_axis(b, x, axis));
  return x;
}

Value* standardized(Builder& b, Value* x, const Extents& axes) {
  Value* mean = statistic(b, "ReduceMean", x, axes);
  Value* centred = ordered(b, "Sub", same(b, x), mean);
  if (b.chance(0.15)) {
    Value* mean_square = statistic(b, "ReduceMean", square(b, x), axes);
    Value* variance = b.op("Sub", {mean_square, square(b, mean)});
    if (b.chance(0.5)) variance = b.op("Max", {b.filled({}, b.slips() ? 0.3 : 0), variance});
    return over_root(b, centred, variance);
  }
  Value* variance = statistic(b, "ReduceMean", square(b, centred), axes);
  if (b.chance(0.25)) {
    // TensorFlow's form.
    Value* factor = over_root(b, along_axis(b, x, -1), variance);
    return plus(b, times(b, same(b, x), factor),
                ordered(b, "Sub", along_axis(b, x, -1), times(b, mean, factor)));
  }
  return over_root(b, b.chance(0.3) ? ordered(b, "Sub", x, mean) : centred, variance);
}

Value* layer_norm(Builder& b, Value* x) {
  const Extents axes = normalized_axes(b, x);
  return with_affine(b, standardized(b, x, axes), axes.back());
}

Value* rms_norm(Builder& b, Value* x) {
  Value* mean_square = statistic(b, "ReduceMean", square(b, x), normalized_axes(b, x));
  return with_affine(b, over_root(b, same(b, x), mean_square), -1);
}

Value* group_norm(Builder& b, Value* x) {
  const std::int64_t channels = b.size(x, 1);
  const auto groups = b.pick<std::int64_t>({1, channels, channels % 2 == 0 ? 2 : 1});
  Value* y = b.op("Reshape", {x, b.integers({b.slips() ? 1 : 0, b.slips() ? 2 : groups, -1})});
  if (b.chance(0.7)) {
    const std::int64_t count = b.size(y, 1);
    y = b.op("InstanceNormalization",
             {y, b.chance(0.3) ? b.weights({count}) : b.filled({count}, 1),
              b.chance(0.3) ? b.weights({count}) : b.filled({count}, 0)},
             {{"epsilon", b.pick({1e-5F, 0.1F})}});
  } else {
    y = standardized(b, y, {2});
  }
  Value* like = b.slips() ? b.op("Transpose", {x}) : x;
  return with_affine(b, b.op("Reshape", {y, b.op("Shape", {like})}), 1);
}

Value* residual_norm(Builder& b, Value* x) {
  Value* sum = plus(b, b.chance(0.5) ? linear(b, x, b.size(x, -1)) : partner(b, x), x);
  const Attributes attributes{{"axis", b.slips() ? any_axis(b, sum) : -1}, {"epsilon", 0.01F}};
  Value* scale = along_axis(b, sum, -1);
  Value* y = b.chance(0.3)
                 ? b.op("RMSNormalization", {sum, scale}, attributes)
                 : b.op("LayerNormalization",
                        {sum, scale, b.chance(0.7) ? along_axis(b, sum, -1) : nullptr}, attributes);
  if (b.chance(0.3)) y = with_affine(b, y, -1);
  return b.chance(0.4) ? plus(b, activation(b, y), sum) : y;
}

Value* gated_by_half(Builder& b, Value* x, Value* curve) {
  if (b.chance(0.2)) {
    return times(b, same(b, x), plus(b, scaled(b, curve, 0.5), number(b, 0.5)));
  }
  return product_of(b, {same(b, x), plus(b, curve, number(b, 1)), number(b, 0.5)});
}

Value* erf_gelu(Builder& b, Value* x) {
  return gated_by_half(b, x, b.op("Erf", {scaled(b, x, 1 / std::numbers::sqrt2)}));
}

Value* tanh_gelu(Builder& b, Value* x) {
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  Value* factor = number(b, 0.044715);
  Value* inner = nullptr;
  if (b.chance(0.3)) {
    Value* polynomial = plus(b, product_of(b, {factor, x, same(b, x)}), number(b, 1));
    inner = product_of(b, {x, number(b, kRootOfTwoOverPi), polynomial});
  } else {
    Value* cubic = b.chance(0.5) ? times(b, b.op("Pow", {x, number(b, 3)}), factor)
                                 : product_of(b, {x, x, same(b, x), factor});
    inner = scaled(b, plus(b, same(b, x), cubic), kRootOfTwoOverPi);
  }
  return gated_by_half(b, x, b.op("Tanh", {inner}));
}

Value* silu(Builder& b, Value* x) {
  Value* argument = b.chance(0.3) ? scaled(b, x, 1.702) : x;
  if (b.chance(0.75)) return times(b, same(b, x), b.op("Sigmoid", {argument}));
  return ordered(b, "Div", same(b, x),
                 plus(b, b.op("Exp", {b.op("Neg", {argument})}), number(b, 1)));
}

Value* hard_swish(Builder& b, Value* x) {
  if (b.chance(0.3)) {
    const Attributes slope{{"alpha", b.slips() ? 0.2F : 1.0F / 6},
                           {"beta", b.slips() ? 0.4F : 0.5F}};
    return times(b, same(b, x), b.op("HardSigmoid", {x}, slope));
  }
  Value* gate = b.op("Clip", {plus(b, x, number(b, 3)), b.filled({}, b.slips() ? 1 : 0),
                              b.filled({}, b.slips() ? 4 : 6)});
  if (b.chance(0.3)) {
    gate = b.op("Min", {b.op("Relu", {plus(b, x, number(b, 3))}), number(b, 6)});
  }
  if (b.chance(0.2)) return scaled(b, gate, 1.0 / 6);
  return b.chance(0.5) ? scaled(b, times(b, same(b, x), gate), 1.0 / 6)
                       : times(b, same(b, x), scaled(b, gate, 1.0 / 6));
}

Value* mish(Builder& b, Value* x) {
  Value* soft = b.chance(0.6) ? b.op("Softplus", {x})
                              : b.op("Log", {plus(b, b.op("Exp", {x}), number(b, 1))});
  return times(b, same(b, x), b.op("Tanh", {soft}));
}

Value* softmax(Builder& b, Value* x) {
  const Extents axes = b.chance(0.8) ? Extents{any_axis(b, x)} : some_axes(b, x);
  if (b.chance(0.6)) x = ordered(b, "Sub", same(b, x), statistic(b, "ReduceMax", x, axes));
  Value* powers = b.op("Exp", {x});
  Value* y = ordered(b, "Div", same(b, powers), statistic(b, "ReduceSum", powers, axes));
  return b.chance(0.15) ? b.op("Log", {y}) : y;
}

}  // namespace

std::vector<Motif> formula_motifs() {
  return {{"LayerNorm", layer_norm},
          {"RMSNorm", rms_norm},
          {"GroupNorm", group_norm, 3, 4},
          {"residual norm", residual_norm},
          {"erf GELU", erf_gelu, 0, 4},
          {"tanh GELU", tanh_gelu, 0, 4},
          {"SiLU", silu, 0, 4},
          {"HardSwish", hard_swish, 0, 4},
          {"Mish", mish, 0, 4},
          {"Softmax", softmax}};
}

}  // namespace ingot::test
