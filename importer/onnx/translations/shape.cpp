#include "ir/ops/shape/shape.h"

#include <set>

#include "importer/onnx/translations/families.h"
#include "ir/convert.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/generators.h"
#include "ir/ops/shape/identity.h"
#include "ir/ops/shape/transpose.h"

namespace ingot {
namespace {

Values constant(NodeImport& node) {
  AttributeReader& attributes = node.attributes;
  require(node.inputs.empty() && attributes.remaining().size() == 1,
          "a constant needs exactly one attribute and no input");
  if (attributes.has("value_string") || attributes.has("value_strings")) {
    unsupported("strings are not supported");
  }
  node.attribute_to_input<float>("value_float", 0);
  node.attribute_to_input<std::vector<float>>("value_floats", 0);
  node.attribute_to_input<std::int64_t>("value_int", 0);
  node.attribute_to_input<Extents>("value_ints", 0);
  for (const std::string_view name : {"value", "sparse_value"}) {
    if (const auto tensor = attributes.take<Tensor>(name)) return {node.constant(*tensor)};
  }
  return node.inputs;
}

/// Where it certainly drops nothing, data and mask get a node each, so that an unread mask can go.
Values dropout(NodeImport& node) {
  if (const Value* training = node.optional_input(2)) {
    const Tensor* mode = training->constant();
    if (mode == nullptr || to_scalar<std::int64_t>(*mode) != 0) return node.add_as_is();
  }
  if (node.opset < 7 && !node.attributes.take<bool>("is_test").value_or(false)) {
    node.note("is_test is not set; it runs as in inference and drops nothing");
  }
  node.attributes.take<float>("ratio");
  node.attributes.take<std::int64_t>("seed");
  Value* data = node.input(0);
  Values results{node.add(Identity{}, {data})};
  if (node.output_count > 1) {
    const ElementType mask = node.opset < 10 ? data->type.element : ElementType::Bool;
    const ConstantOfShape ones{convert(Tensor::vector<float>({1}), mask)};
    results.push_back(node.add(ones, {node.add(Shape{}, {data})}));
  }
  return results;
}

Values reshape_with_attribute(NodeImport& node) {
  node.attribute_to_input<Extents>("shape", 1);
  return node.add_as_is();
}

Values squeeze_with_attribute(NodeImport& node) {
  if (const auto axes = node.attributes.take<Extents>("axes")) {
    const std::set<std::int64_t> distinct(axes->begin(), axes->end());
    if (distinct.size() < axes->size()) node.note("an axis is listed twice; it is removed once");
    node.set_input(1, node.constant(Tensor::vector(Extents(distinct.begin(), distinct.end()))));
  }
  return node.add_as_is();
}

Values unsqueeze_with_attribute(NodeImport& node) {
  node.attribute_to_input<Extents>("axes", 1);
  return node.add_as_is();
}

Values transpose(NodeImport& node) {
  auto op = read_operator<Transpose>(node.attributes);
  const std::optional<Dims>& shape = node.input(0)->type.shape;
  if (shape && op.perm.empty()) op.perm = op.permutation(std::ssize(*shape));
  return {node.add(op, node.inputs)};
}

Values concat_with_default_axis(NodeImport& node) {
  return {node.add(Concat{node.attributes.take<std::int64_t>("axis").value_or(1)}, node.inputs)};
}

/// Before opset 6, sizes come in the type of the data.
Tensor constant_integers(NodeImport& node, std::size_t slot) {
  const Tensor* tensor = node.input(slot)->constant();
  if (tensor == nullptr) unsupported("before opset 6, input {} must be a constant", slot);
  return convert(*tensor, ElementType::I64);
}

Values split_without_count(NodeImport& node) {
  if (node.opset == 1 && node.optional_input(1) != nullptr) {
    node.set_input(1, node.constant(constant_integers(node, 1)));
  }
  if (node.opset < 13) node.attribute_to_input<Extents>("split", 1);
  auto op = read_operator<Split>(node.attributes);
  if (node.optional_input(1) == nullptr) op.num_outputs = node.output_count;
  return node.add_node(op, node.inputs, node.output_count);
}

Values tile_along_one_axis(NodeImport& node) {
  Value* data = node.input(0);
  if (!data->type.shape) unsupported("before opset 6, the data's rank must be known");
  Extents repeats(data->type.shape->size(), 1);
  const auto axis = to_scalar<std::int64_t>(constant_integers(node, 2));
  repeats[normalize_axis(axis, std::ssize(repeats))] =
      to_scalar<std::int64_t>(constant_integers(node, 1));
  return {node.add(Tile{}, {data, node.constant(Tensor::vector(repeats))})};
}

Values pad_with_attributes(NodeImport& node) {
  node.attribute_to_input<Extents>(node.opset == 1 ? "paddings" : "pads", 1);
  if (const auto value = node.attributes.take<float>("value")) {
    node.set_input(2, node.constant(convert(Tensor::scalar(*value), node.input(0)->type.element)));
  }
  return node.add_as_is();
}

}  // namespace

Translations shape_translations() {
  return {
      {"Concat", 1, 3, concat_with_default_axis}, {"Constant", 1, kNewestOpset, constant},
      {"Dropout", 1, kNewestOpset, dropout},      {"Pad", 1, 10, pad_with_attributes},
      {"Reshape", 1, 4, reshape_with_attribute},  {"Split", 1, 17, split_without_count},
      {"Squeeze", 1, 12, squeeze_with_attribute}, {"Tile", 1, 5, tile_along_one_axis},
      {"Transpose", 1, kNewestOpset, transpose},  {"Unsqueeze", 1, 12, unsqueeze_with_attribute},
  };
}

}  // namespace ingot
