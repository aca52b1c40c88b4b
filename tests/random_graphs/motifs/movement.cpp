// Chains that move data, around elementwise operators and reductions, and shape arithmetic.
#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

Value* shuffle(Builder& b, Value* x) {
  return b.chance(0.1) ? b.op("Transpose", {x}) : transpose(b, x, b.permutation(b.rank(x)));
}

/// Merges or splits axes, with a shape that is computed, copied, deduced or written out.
Value* reshape(Builder& b, Value* x) {
  Values parts;
  const std::int64_t changed = normalize_axis(any_axis(b, x), b.rank(x));
  for (std::int64_t axis = 0; axis < b.rank(x); ++axis) {
    const Size size = b.sizes(x)[axis];
    if (axis == changed && axis + 1 < b.rank(x) && b.chance(0.5)) {
      parts.push_back(b.chance(0.5) ? b.integers({-1})
                                    : times(b, size_of(b, x, axis), size_of(b, x, axis + 1)));
      ++axis;
    } else if (axis == changed) {
      const std::int64_t factor = size.runs[0] % 2 == 0 && size.runs[1] % 2 == 0 ? 2 : 1;
      parts.push_back(b.chance(0.5) ? b.integers({-1})
                                    : b.op("Div", {size_of(b, x, axis), b.integers({factor})}));
      parts.insert(parts.end() - b.flag(), b.integers({factor}));
    } else if (axis < changed && b.chance(0.3)) {
      parts.push_back(b.integers({0}));
    } else {
      const bool is_written = size.runs[0] == size.runs[1] && b.chance(0.6);
      parts.push_back(is_written ? b.integers({size.runs[0]}) : size_of(b, x, axis));
    }
  }
  if (b.chance(0.15)) parts = permute(parts, b.permutation(std::ssize(parts)));
  // ONNX forbids a size of 0 that is meant literally beside a -1.
  const bool is_empty = std::ranges::any_of(
      b.sizes(x), [](const Size& size) { return size.runs[0] == 0 && size.runs[1] == 0; });
  return b.op("Reshape", {x, b.op("Concat", parts, {{"axis", 0}})},
              {{"allowzero", b.flag(is_empty ? 0 : 0.2)}});
}

Value* change_rank(Builder& b, Value* x) {
  if (b.chance(0.2)) return b.op("Flatten", {x}, {{"axis", b.between(-b.rank(x), b.rank(x))}});
  for (const std::int64_t axis : b.permutation(b.rank(x))) {
    if (b.sizes(x)[axis].runs == Size(1).runs && b.chance(0.7)) {
      return b.op("Squeeze", {x, b.chance(0.85) ? b.integers({axis}) : nullptr});
    }
  }
  return b.op("Unsqueeze", {x, b.integers({b.between(-b.rank(x) - 1, b.rank(x))})});
}

Value* select(Builder& b, Value* x) {
  const std::int64_t axis = any_axis(b, x);
  x = b.pick({slice, slice, gather})(b, x, axis);
  return b.chance(0.4)
             ? slice(b, x,
                     b.chance(0.6) ? axis % std::max<std::int64_t>(b.rank(x), 1) : any_axis(b, x))
             : x;
}

Value* split_and_join(Builder& b, Value* x) {
  const std::int64_t axis = any_axis(b, x);
  Values parts;
  if (b.chance(0.3)) {
    parts = b.op("Split", {x}, {{"axis", axis}, {"num_outputs", 2}}, 2);
  } else if (const std::int64_t size = b.size(x, axis), cut = b.between(0, size); b.chance(0.5)) {
    parts = b.op("Split", {x, b.integers({cut, size - cut})}, {{"axis", axis}}, 2);
  } else {
    for (const auto& [start, end] : {std::pair(0L, cut), std::pair(b.slips() ? 0 : cut, size)}) {
      parts.push_back(
          b.op("Slice", {x, b.integers({start}), b.integers({end}), b.integers({axis})}));
    }
  }
  if (b.chance(0.2)) return b.pick(parts);
  if (b.chance(0.2)) std::swap(parts[0], parts[1]);
  if (b.chance(0.3)) parts[0] = activation(b, parts[0]);
  if (b.chance(0.2)) return b.op("Mul", parts);
  return b.op("Concat", parts, {{"axis", b.slips() ? any_axis(b, x) : axis}});
}

Value* concat(Builder& b, Value* x) {
  const std::int64_t axis = any_axis(b, x);
  for (std::int64_t left = b.between(1, 2); left > 0; --left) {
    Sizes sizes = b.sizes(x);
    sizes[normalize_axis(axis, b.rank(x))] = b.pick<Size>({0, 1, 2, {2, 0}});
    Values parts{x, b.chance(0.5) ? b.input(sizes) : activation(b, x)};
    if (b.chance(0.5)) std::swap(parts[0], parts[1]);
    x = b.op("Concat", parts, {{"axis", b.slips() ? any_axis(b, x) : axis}});
  }
  return x;
}

Value* enlarge(Builder& b, Value* x) {
  switch (b.between(0, 3)) {
    case 0:
      return b.op("Tile", {x, b.integers(b.list(b.rank(x), 1, 2))});
    case 1:
      return b.op("Pad",
                  {x, b.integers(b.list(2 * b.rank(x), b.pick({0, 0, -1}), 1)),
                   b.chance(0.5) ? b.filled({}, b.pick({0.0, 1.0})) : nullptr},
                  {{"mode", std::string(b.pick({"constant", "constant", "edge", "reflect"}))}});
    case 2:
      return plus(b, x, b.op("Expand", {partner(b, x), b.op("Shape", {partner(b, x)})}));
    default:
      return b.op("Expand", {x, b.op("Shape", {partner(b, x)})});
  }
}

Value* along_some_axis(Builder& b, Value* x) {
  switch (b.between(0, 6)) {
    case 0:
      return b.op(b.pick({"Softmax", "LogSoftmax"}), {x}, {{"axis", any_axis(b, x)}});
    case 1:
      return cast(b, b.op("ArgMax", {x}, {{"axis", any_axis(b, x)}, {"keepdims", b.flag()}}),
                  ElementType::F32);
    case 2:
      return b.op("CumSum", {x, b.integer(any_axis(b, x))});
    default:
      return reduce(b, b.pick({"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2"}), x,
                    b.chance(0.1) ? Extents() : some_axes(b, x), b.chance(0.5));
  }
}

Value* resize(Builder& b, Value* x) {
  std::vector<float> scales(b.rank(x), 1);
  scales[normalize_axis(any_axis(b, x), b.rank(x))] = b.pick({1.0F, 1.1F, 2.0F, 0.5F});
  const std::string mode = b.pick({"half_pixel", "asymmetric", "align_corners"});
  return b.op("Resize", {x, nullptr, b.constant(Tensor::vector(scales))},
              {{"mode", std::string(b.pick({"nearest", "linear"}))},
               {"coordinate_transformation_mode", mode}});
}

Value* crop(Builder& b, Value* x) {
  const Extents axes = some_axes(b, x);
  const std::int64_t count = std::ssize(axes);
  return b.op("Slice", {x, b.integers(b.list(count, -2, 1)), b.integers(b.list(count, 2, 9)),
                        b.chance(0.7) ? b.integers(axes) : nullptr,
                        b.chance(0.5) ? b.integers(b.list(count, 1, 2)) : nullptr});
}

/// Operators that no pass looks for, but that a change of layout has to mind.
Value* bystander(Builder& b, Value* x) {
  const std::int64_t axis = any_axis(b, x);
  switch (b.between(0, 6)) {
    case 0:
      return b.op("TopK", {x, b.integers({b.between(1, 2)})}, {{"axis", axis}}, 2)[0];
    case 1:
      return b.op("LpNormalization", {x}, {{"axis", axis}});
    case 2:
      return b.op("Trilu", {x});
    case 3:
      return b.op(b.pick({"DepthToSpace", "SpaceToDepth"}), {x}, {{"blocksize", 2}});
    case 4:
      return b.op("InstanceNormalization",
                  {x, b.weights({b.size(x, 1)}), b.weights({b.size(x, 1)})}, {{"epsilon", 0.1F}});
    case 5:
      return b.op("GatherElements", {x, b.input(b.sizes(x), {-1, 0}, ElementType::I64)},
                  {{"axis", axis}});
    default:
      // Its size depends on data.
      return b.op("Compress", {x, b.input({b.size(x, axis)}, {0, 1}, ElementType::Bool)},
                  {{"axis", axis}});
  }
}

Value* step(Builder& b, Value* x) {
  return b.pick({crop, bystander, shuffle, reshape, change_rank, select, split_and_join, concat,
                 enlarge, along_some_axis, along_some_axis, resize, activation, arithmetic})(b, x);
}

Value* chain(Builder& b, Value* x) {
  for (std::int64_t left = b.between(2, 4); left > 0; --left) x = step(b, x);
  return x;
}

Value* views(Builder& b, Value* x) {
  for (std::int64_t left = b.between(2, 4); left > 0; --left) {
    x = b.pick({reshape, reshape, change_rank, change_rank, shuffle, activation})(b, x);
  }
  return x;
}

Value* between_transposes(Builder& b, Value* x) {
  const Permutation order = b.permutation(b.rank(x));
  Value* y = transpose(b, x, order);
  if (b.chance(0.3)) {
    Value* other = transpose(b, b.input(b.sizes(x)), b.slips() ? b.permutation(b.rank(x)) : order);
    y = b.chance(0.5) ? b.op("Sub", {y, other})
                      : b.op("Concat", {y, other}, {{"axis", any_axis(b, y)}});
  }
  for (std::int64_t left = b.between(1, 2); left > 0; --left) y = step(b, y);
  return b.rank(y) == b.rank(x) ? transpose(b, y, inverse(order)) : shuffle(b, y);
}

Value* there_and_back(Builder& b, Value* x) {
  Value* y = b.pick({activation, arithmetic})(b, reshape(b, x));
  return b.op("Reshape", {y, b.op("Shape", {x})});
}

Value* size_expression(Builder& b, Value* x, std::int64_t depth) {
  if (depth == 0) {
    return b.chance(0.7) ? size_of(b, x, any_axis(b, x)) : b.integers({b.between(-3, 4)});
  }
  Value* left = size_expression(b, x, depth - 1);
  Value* right = size_expression(b, x, b.between(0, depth - 1));
  switch (b.between(0, 7)) {
    case 0:
      return b.op("Where", {b.op(b.pick({"Equal", "Less", "GreaterOrEqual"}), {left, right}), right,
                            size_expression(b, x, 0)});
    case 1:
      return cast(b,
                  cast(b, b.op("Sub", {left, right}),
                       b.pick({ElementType::I32, ElementType::U8, ElementType::Bool})),
                  ElementType::I64);
    case 2:
      return b.op(b.pick({"Neg", "Abs"}), {left});
    default:
      return b.op(b.pick({"Add", "Sub", "Sub", "Mul", "Div", "Mod", "Min", "Max"}), {left, right});
  }
}

Value* shape_arithmetic(Builder& b, Value* x) {
  Value* size = size_expression(b, x, b.between(1, 2));
  const std::int64_t axis = any_axis(b, x);
  Value* y = nullptr;
  switch (b.between(0, 3)) {
    case 0:
      return plus(b, x, cast(b, size, ElementType::F32));
    case 1:
      y = b.op("Range", {b.integer(b.between(0, 1)), b.op("Squeeze", {size}),
                         b.integer(b.pick({1, 2, -1}))});
      y = cast(b, y, ElementType::F32);
      break;
    default:
      y = b.op("Slice", {x, size_expression(b, x, b.flag()), size, b.integers({axis}),
                         b.integers({b.pick({1, 1, 2, -1})})});
  }
  return plus(b, y, b.op("ConstantOfShape", {b.op("Shape", {b.chance(0.8) ? y : x})}));
}

/// `x[rows] = y` as PyTorch exports it. A slip changes only a part of each row, or columns.
Value* assigned_rows(Builder& b, Value* x) {
  const std::int64_t height = b.size(x, 0);
  need(height > 0);
  Sizes sizes = b.sizes(x);
  sizes[0] = 2;
  if (b.slips()) sizes.back() = 1;
  Value* updates = b.input(sizes);
  Sizes column(b.rank(x), 1);
  column[0] = b.pick({2, 2, 1});
  if (b.slips()) column.back() = sizes.back();
  const auto reach = static_cast<double>(height);
  Value* rows = b.input(column, {-reach, reach - 1}, ElementType::I64);
  return b.op("ScatterElements", {x, b.op("Expand", {rows, b.op("Shape", {updates})}), updates},
              {{"axis", b.slips() ? 1 : 0}, {"reduction", std::string(b.pick({"none", "add"}))}});
}

}  // namespace

std::vector<Motif> movement_motifs() {
  return {{"chain", chain},
          {"step", step, 4, 4},
          {"views", views},
          {"selection", select},
          {"assigned rows", assigned_rows, 2, 4},
          {"split and join", split_and_join},
          {"between transposes", between_transposes, 2, 3},
          {"images between transposes", between_transposes, 4, 4},
          {"there and back", there_and_back},
          {"shape arithmetic", shape_arithmetic}};
}

}  // namespace ingot::test
