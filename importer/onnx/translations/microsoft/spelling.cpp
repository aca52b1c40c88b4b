#include "importer/onnx/translations/microsoft/spelling.h"

#include <utility>

#include "importer/onnx/translations/families.h"
#include "ir/convert.h"
#include "ir/ops/quantization/cast.h"
#include "ir/registry.h"

namespace ingot {

Translations microsoft_translations() {
  Translations all;
  for (const Translations& part :
       {microsoft::attention_operators(), microsoft::block_operators(),
        microsoft::fused_operators(), microsoft::quantized_operators()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

namespace microsoft {

Value* add_named(NodeImport& node, std::string_view type, Values inputs, Attributes attributes) {
  return node.add(Registry::builtin().make(type, std::move(attributes)), std::move(inputs));
}

Values import_as(NodeImport& node, std::string_view type, Values inputs, std::int64_t opset) {
  const Values own_inputs = std::exchange(node.inputs, std::move(inputs));
  const std::string own_type = std::exchange(node.type, type);
  node.opset = opset;
  const Translation* translation = find_translation(type, opset);
  const Values results = translation != nullptr ? translation->translate(node) : node.add_as_is();
  require(!results.empty(), "it has no output");
  node.inputs = own_inputs;
  node.type = own_type;
  return results;
}

Value* cast(NodeImport& node, Value* value, ElementType to) {
  return value->type.element == to ? value : node.add(Cast{to}, {value});
}

Value* transposed(NodeImport& node, Value* value, const Permutation& permutation) {
  return add_named(node, "Transpose", {value}, {{"perm", permutation}});
}

Value* reshaped(NodeImport& node, Value* value, const Extents& shape) {
  return add_named(node, "Reshape", {value, list(node, shape)});
}

Value* unsqueezed(NodeImport& node, Value* value, const Extents& axes) {
  return add_named(node, "Unsqueeze", {value, list(node, axes)});
}

Value* list(NodeImport& node, const Extents& numbers) {
  return node.constant(Tensor::vector(numbers));
}

Value* number_like(NodeImport& node, double number, const Value* like) {
  return node.constant(convert(Tensor::scalar(number), like->type.element));
}

Value* plus(NodeImport& node, Value* value, Value* other) {
  return other != nullptr ? add_named(node, "Add", {value, other}) : value;
}

Value* size_of(NodeImport& node, Value* value, std::int64_t axis) {
  return add_named(node, "Gather",
                   {add_named(node, "Shape", {value}), node.constant(Tensor::scalar(axis))});
}

Value* count_to(NodeImport& node, Value* limit) {
  return add_named(node, "Range",
                   {number_like(node, 0, limit), limit, number_like(node, 1, limit)});
}

std::int64_t known_rank(const NodeImport& node, std::size_t slot) {
  const std::optional<Dims>& shape = node.input(slot)->type.shape;
  if (!shape) unsupported("the rank of input {} must be known", slot);
  return std::ssize(*shape);
}

std::int64_t known_size(const NodeImport& node, std::size_t slot, std::int64_t axis) {
  const std::int64_t position = normalize_axis(axis, known_rank(node, slot));
  const Dim& size = (*node.input(slot)->type.shape)[position];
  if (!size.is_number()) unsupported("the size of input {} on axis {} must be fixed", slot, axis);
  return size.number();
}

Tensor known_values(const NodeImport& node, std::size_t slot) {
  // Layers that share a table may each need it in a shape of their own.
  const Value* value = node.input(slot);
  while (value->producer() != nullptr && value->producer()->op().has(Trait::Reshapes))
    value = value->producer()->input(0);
  const std::optional<Extents> shape = node.input(slot)->type.extents();
  if (value->constant() == nullptr || !shape) unsupported("input {} must be a constant", slot);
  return value->constant()->reshaped(*shape);
}

void refuse_input(const NodeImport& node, std::size_t slot, std::string_view name) {
  if (node.optional_input(slot) != nullptr) unsupported("the input {} is not supported", name);
}

/// The scales are often known only at run time, so they are applied to the integer sums.
Value* integer_product(NodeImport& node, ScaledCodes a, ScaledCodes b) {
  const auto real = [&](Value* value) { return cast(node, value, ElementType::F32); };
  Value* sums = add_named(node, "MatMulInteger", {a.codes, b.codes, a.zero_point, b.zero_point});
  return add_named(node, "Mul",
                   {real(sums), add_named(node, "Mul", {real(a.scale), real(b.scale)})});
}

}  // namespace microsoft
}  // namespace ingot
