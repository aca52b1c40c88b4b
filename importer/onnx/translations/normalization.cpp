#include "importer/onnx/translations/families.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"

namespace ingot {
namespace {

Value* reshaped(NodeImport& node, Value* value, const Extents& shape) {
  return node.add(Reshape{}, {value, node.constant(Tensor::vector(shape))});
}

/// Applies the operator to input 0 flattened at `axis`, and restores that input's shape.
Value* add_on_matrix(NodeImport& node, Operator op, std::int64_t axis) {
  Values inputs = node.inputs;
  Value* x = node.input(0);
  inputs[0] = node.add(Flatten{.axis = axis}, {x});
  Value* matrix = node.add(std::move(op), inputs);
  return node.add(Reshape{.allowzero = true}, {matrix, node.add(Shape{}, {x})});
}

/// The one axis that holds all elements of the axes from `first` on, if there certainly is one.
std::optional<std::int64_t> sole_axis_from(const Type& type, std::int64_t first) {
  if (first == -1) return first;
  if (!type.shape || first == std::ssize(*type.shape)) return std::nullopt;
  const Dims& dims = *type.shape;
  std::optional<std::int64_t> sole;
  for (auto axis = normalize_axis(first, std::ssize(dims)); axis < std::ssize(dims); ++axis) {
    if (dims[axis] == 1) continue;
    if (sole) return std::nullopt;
    sole = axis;
  }
  return sole.value_or(first);
}

/// Before opset 13 these normalize over all axes from `axis` on.
template <class Op>
Values flattening_softmax(NodeImport& node) {
  const std::int64_t first = node.attributes.take<std::int64_t>("axis").value_or(1);
  if (const auto axis = sole_axis_from(node.input(0)->type, first)) {
    return {node.add(Op{.axis = *axis}, node.inputs)};
  }
  return {add_on_matrix(node, Op{}, first)};
}

/// Before opset 14 the number of outputs tells training from inference. Without `spatial`, the
/// parameters have an element for every position of a sample.
Values old_batch_normalization(NodeImport& node) {
  auto op = read_operator<BatchNormalization>(node.attributes);
  const bool is_test = node.attributes.take<bool>("is_test").value_or(false);
  op.training_mode = node.named_output_count > 1 && !is_test;
  const bool spatial = node.attributes.take<bool>("spatial").value_or(true);
  if (!spatial && op.training_mode) unsupported("training needs spatial=1");

  const std::optional<Dims>& scale_shape = node.input(1)->type.shape;
  if (spatial || (scale_shape && scale_shape->size() == 1)) {
    Values outputs = node.add_node(op, node.inputs, op.training_mode ? 3 : 1);
    if (op.training_mode && node.named_output_count > outputs.size()) {
      // Without momentum, the running statistics are those of this batch.
      op.momentum = 0;
      const Values saved = node.add_node(op, node.inputs, 3);
      outputs.insert(outputs.end(), saved.begin() + 1, saved.end());
    }
    return outputs;
  }
  for (std::size_t i = 1; i < node.inputs.size(); ++i) {
    node.set_input(i, reshaped(node, node.input(i), {-1}));
  }
  return {add_on_matrix(node, op, 1)};
}

/// Before opset 21 scale and bias have an element per group, and not per channel.
Values group_normalization_by_group(NodeImport& node) {
  const auto op = read_operator<GroupNormalization>(node.attributes);
  require(op.num_groups > 0, "num_groups must be positive, but is {}", op.num_groups);
  const std::optional<Extents> scale_shape = node.input(1)->type.extents();
  if (scale_shape && element_count(*scale_shape) != op.num_groups) {
    node.note("the scale is not one per group, so it is read as one per channel, as in opset 21");
    return {node.add(op, node.inputs)};
  }
  Value* channels = node.add(Shape{.start = 1, .end = 2}, {node.input(0)});
  Value* group_size = node.add(Div{}, {channels, node.constant(Tensor::scalar(op.num_groups))});
  for (const std::size_t i : {1, 2}) {
    Value* column = reshaped(node, node.input(i), {op.num_groups, 1});
    node.set_input(i, reshaped(node, node.add(Expand{}, {column, group_size}), {-1}));
  }
  return {node.add(op, node.inputs)};
}

}  // namespace

Translations normalization_translations() {
  return {{"Softmax", 1, 12, flattening_softmax<Softmax>},
          {"LogSoftmax", 1, 12, flattening_softmax<LogSoftmax>},
          {"Hardmax", 1, 12, flattening_softmax<Hardmax>},
          {"BatchNormalization", 1, 13, old_batch_normalization},
          {"GroupNormalization", 18, 20, group_normalization_by_group}};
}

}  // namespace ingot
