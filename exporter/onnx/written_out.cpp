#include "exporter/onnx/written_out.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/limits.h"
#include "exporter/onnx/spelling.h"
#include "ir/convert.h"
#include "ir/custom_operator.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/vision/resize.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// A value for each output that is read, or none to leave the node as it is.
using Values = std::vector<Value*>;

/// The first opset in which the last part of a Split may be smaller, and Pad and Resize have axes.
constexpr std::int64_t kOpset18 = 18;

Values gelu(Spelling& s) {
  constexpr double kCubic = 0.044715;
  Value* x = s.input(0);
  Value* curve = nullptr;
  if (s.node().op().as<Gelu>()->approximate == GeluApproximation::Tanh) {
    Value* cubic = s.add("Mul", {s.add("Pow", {x, s.number(3, x)}), s.number(kCubic, x)});
    Value* slope = s.number(std::numbers::sqrt2 * std::numbers::inv_sqrtpi, x);
    curve = s.add("Tanh", {s.add("Mul", {s.add("Add", {x, cubic}), slope})});
  } else {
    curve = s.add("Erf", {s.add("Div", {x, s.number(std::numbers::sqrt2, x)})});
  }
  Value* twice = s.add("Mul", {x, s.add("Add", {curve, s.number(1, x)})});
  return {s.add("Mul", {twice, s.number(1.0 / 2, x)})};
}

Values swish(Spelling& s) {
  Value* x = s.input(0);
  const float alpha = s.node().op().as<Swish>()->alpha;
  Value* gate = alpha == 1 ? x : s.add("Mul", {x, s.number(alpha, x)});
  return {s.add("Mul", {x, s.add("Sigmoid", {gate})})};
}

Values hard_swish(Spelling& s) {
  constexpr float kSlope = 1.0F / 6;
  return {s.add("Mul", {s.input(0), s.add("HardSigmoid", {s.input(0)}, {{"alpha", kSlope}})})};
}

Values mish(Spelling& s) {
  return {s.add("Mul", {s.input(0), s.add("Tanh", {s.add("Softplus", {s.input(0)})})})};
}

/// Whether it is a constant with `number` everywhere.
bool is_all(const Value* value, double number) {
  if (value->constant() == nullptr) return false;
  return std::ranges::count(to_vector<double>(*value->constant()), number) ==
         value->constant()->size();
}

Value* scaled_and_shifted(Spelling& s, Value* x, Value* scale, Value* bias) {
  if (!is_all(scale, 1)) x = s.add("Mul", {x, scale});
  return bias == nullptr || is_all(bias, 0) ? x : s.add("Add", {x, bias});
}

template <bool Centers>
Values trailing_normalization(Spelling& s) {
  const auto& op = *s.node().op().as<TrailingNormalization<Centers>>();
  const Type& type = s.input(0)->type;
  const Values outputs = s.node().outputs();
  if ((op.axis >= 0 && !type.shape) ||
      std::ranges::any_of(std::span(outputs).subspan(1), &Value::is_read)) {
    return {};
  }
  const std::int64_t first = op.axis < 0 ? op.axis : op.axis - std::ssize(*type.shape);
  // Where the rank is unknown, nothing has checked the axis yet.
  require_supported_rank(0 - static_cast<std::size_t>(first));
  Extents axes(-first);
  std::iota(axes.begin(), axes.end(), first);
  const auto mean = [&](Value* of) { return s.add("ReduceMean", {of, s.integers(axes)}); };
  // Squares overflow in half floats.
  Value* x =
      s.cast(s.input(0), kHalfFloats.contains(type.element) ? ElementType::F32 : type.element);
  if (Centers) x = s.add("Sub", {x, mean(x)});
  Value* power = s.add("Add", {mean(s.add("Pow", {x, s.number(2, x)})), s.number(op.epsilon, x)});
  Value* unit = s.cast(s.add("Div", {x, s.add("Sqrt", {power})}), outputs[0]->type.element);
  return {scaled_and_shifted(s, unit, s.input(1), s.input(2))};
}

Values group_normalization(Spelling& s) {
  const auto& op = *s.node().op().as<GroupNormalization>();
  Value* x = s.input(0);
  if (!x->type.shape) return {};
  const Dims& dims = *x->type.shape;
  const auto per_group = [&](double number) {
    return s.constant(
        broadcasted(convert(Tensor::scalar(number), x->type.element), {op.num_groups}));
  };
  Value* groups = s.add("Reshape", {x, s.integers({0, op.num_groups, -1})});
  Value* unit = s.add("InstanceNormalization", {groups, per_group(1), per_group(0)},
                      {{"epsilon", op.epsilon}});
  Dims shape = dims;
  shape[0] = 0;
  const std::optional<Extents> sizes = to_extents(shape);
  unit = s.add("Reshape", {unit, sizes ? s.integers(*sizes) : s.add("Shape", {x})});
  Extents column(dims.size() - 1, 1);
  column[0] = -1;
  const auto per_channel = [&](std::size_t slot) {
    return s.add("Reshape", {s.input(slot), s.integers(column)});
  };
  Value* scale = per_channel(1);
  return {scaled_and_shifted(s, unit, scale, per_channel(2))};
}

Values part_of_shape(Spelling& s) {
  const auto& op = *s.node().op().as<Shape>();
  if (s.node().op() == Shape{}) return {};
  return {s.add("Slice", {s.add("Shape", {s.input(0)}), s.integers({op.start}),
                          s.integers({op.end.value_or(INT64_MAX)})})};
}

/// The numbers in `given`, which holds one or more for each of `axes`, among the `others` for all
/// axes.
Value* for_every_axis(Spelling& s, Value* given, const Extents& axes, Value* others) {
  const std::int64_t rank = std::ssize(*s.input(0)->type.shape);
  const std::int64_t count = others->type.shape->front().number();
  Extents sources(count);
  std::iota(sources.begin(), sources.end(), 0);
  for (std::int64_t i = 0; i < count / rank * std::ssize(axes); ++i) {
    const auto [part, position] = std::div(i, std::ssize(axes));
    sources[(part * rank) + normalize_axis(axes[position], rank)] = count + i;
  }
  return s.add("Gather", {s.add("Concat", {others, given}, {{"axis", 0}}), s.integers(sources)});
}

Values pad_with_axes(Spelling& s) {
  const std::optional<Dims>& shape = s.input(0)->type.shape;
  if (s.input(3) == nullptr || s.input(3)->constant() == nullptr || !shape || shape->empty()) {
    return {};
  }
  Value* pads = for_every_axis(s, s.input(1), to_vector<std::int64_t>(*s.input(3)->constant()),
                               s.integers(Extents(2 * shape->size(), 0)));
  return s.again(s.node().op(), {s.input(0), pads, s.input(2)});
}

Values resize_with_axes(Spelling& s) {
  Resize op = *s.node().op().as<Resize>();
  const std::optional<Dims>& shape = s.input(0)->type.shape;
  if (op.axes.empty() || !shape) return {};
  const Extents axes = std::exchange(op.axes, {});
  const auto is_given = [&](std::size_t slot) {
    return s.input(slot) != nullptr && s.input(slot)->type.extents() != Extents{0};
  };
  Values inputs{s.input(0), nullptr, nullptr, nullptr};
  const auto spread = [&](std::size_t slot, Value* others) {
    inputs[slot] =
        for_every_axis(s, s.input(slot), axes, s.cast(others, s.input(slot)->type.element));
  };
  if (op.coordinate_transformation_mode == CoordinateMode::TfCropAndResize) {
    Extents whole(shape->size(), 0);
    whole.resize(2 * shape->size(), 1);
    spread(Resize::kRoi, s.integers(whole));
  }
  if (is_given(Resize::kScales)) spread(Resize::kScales, s.integers(Extents(shape->size(), 1)));
  if (is_given(Resize::kSizes)) {
    Dims others = *shape;
    for (const std::int64_t axis : axes) others[normalize_axis(axis, std::ssize(others))] = 0;
    const std::optional<Extents> known = to_extents(others);
    spread(Resize::kSizes, known ? s.integers(*known) : s.add("Shape", {s.input(0)}));
  }
  return s.again(op, inputs);
}

/// Gives the parts their sizes, unless they are certainly equal.
Values split_with_smaller_end(Spelling& s) {
  if (s.input(1) != nullptr) return {};
  const std::int64_t axis = s.node().op().as<Split>()->axis;
  const auto parts = static_cast<std::int64_t>(s.node().output_count());
  Value* length = nullptr;
  if (const std::optional<Dims>& shape = s.input(0)->type.shape) {
    const Dim& size = (*shape)[normalize_axis(axis, std::ssize(*shape))];
    if (floor_divide(size, parts) * parts == size) return {};
    if (size.is_number()) length = s.integers({size.number()});
  }
  if (length == nullptr)
    length = s.add("Gather", {s.add("Shape", {s.input(0)}), s.integers({axis})});
  Value* part =
      s.add("Div", {s.add("Add", {length, s.integers({parts - 1})}), s.integers({parts})});
  Values sizes(parts - 1, part);
  sizes.push_back(s.add("Sub", {length, s.add("Mul", {part, s.integers({parts - 1})})}));
  return s.again(Split{axis}, {s.input(0), s.add("Concat", sizes, {{"axis", 0}})});
}

/// In a quantized model, OpenVINO folds no DequantizeLinear of weights, and then refuses an LSTM or
/// GRU because they are not constant. It does fold one that ends in Max(weights, -inf).
Values recurrence_with_foldable_weights(Spelling& s) {
  Values inputs = s.node().inputs();
  for (Value*& weights : std::span(inputs).subspan(1, 2)) {
    const Node* producer = weights->producer();
    if (producer == nullptr || !producer->op().is<DequantizeLinear>()) continue;
    weights = s.add("Max", {weights, s.number(-HUGE_VAL, weights)});
  }
  return inputs == s.node().inputs() ? Values() : s.again(s.node().op(), inputs);
}

struct Recipe {
  std::string_view type;
  std::int64_t before_opset;
  Values (*write_out)(Spelling&);
};

constexpr auto kRecipes = std::to_array<Recipe>({
    {"GRU", INT64_MAX, recurrence_with_foldable_weights},
    {"Gelu", 20, gelu},
    {"GroupNormalization", 21, group_normalization},
    {"HardSwish", 14, hard_swish},
    {"LSTM", INT64_MAX, recurrence_with_foldable_weights},
    {"LayerNormalization", 17, trailing_normalization<true>},
    {"Mish", 18, mish},
    {"Pad", kOpset18, pad_with_axes},
    {"RMSNormalization", 23, trailing_normalization<false>},
    {"Resize", kOpset18, resize_with_axes},
    {"Shape", 15, part_of_shape},
    {"Split", kOpset18, split_with_smaller_end},
    {"Swish", 24, swish},
});

}  // namespace

void write_out_for_opset(Graph& graph, std::int64_t opset, std::int64_t source_opset) {
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    Node& node = *next++;
    for (Graph& body : node.bodies) write_out_for_opset(body, opset, source_opset);
    const auto* recipe = std::ranges::find(kRecipes, node.op().name(), &Recipe::type);
    if (recipe == kRecipes.end() || opset >= recipe->before_opset || is_custom(node.op())) continue;
    // An older source needed equal parts too, whatever the sizes.
    if (node.op().is<Split>() && source_opset < kOpset18 && !node.input(0)->type.extents())
      continue;
    Spelling spelling(graph, node);
    const Values results = recipe->write_out(spelling);
    if (!results.empty()) spelling.replace_with(results);
  }
}

}  // namespace ingot
