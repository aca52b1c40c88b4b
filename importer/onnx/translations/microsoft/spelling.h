// What the translations of ONNX Runtime's own operators share.
#pragma once

#include "importer/onnx/translation.h"

namespace ingot::microsoft {

Translations attention_operators();
Translations block_operators();
Translations fused_operators();
Translations quantized_operators();

Value* add_named(NodeImport& node, std::string_view type, Values inputs,
                 Attributes attributes = {});

/// Imports the node as a standard operator, with the attributes that are still unread.
Values import_as(NodeImport& node, std::string_view type, Values inputs,
                 std::int64_t opset = kNewestOpset);

Value* cast(NodeImport& node, Value* value, ElementType to);
Value* transposed(NodeImport& node, Value* value, const Permutation& permutation);
Value* reshaped(NodeImport& node, Value* value, const Extents& shape);
Value* unsqueezed(NodeImport& node, Value* value, const Extents& axes);
Value* list(NodeImport& node, const Extents& numbers);
/// A scalar of the type that `like` has.
Value* number_like(NodeImport& node, double number, const Value* like);
/// The value itself if the other is null.
Value* plus(NodeImport& node, Value* value, Value* other);

/// The size of an axis, as a scalar.
Value* size_of(NodeImport& node, Value* value, std::int64_t axis);
Value* count_to(NodeImport& node, Value* limit);

/// These raise Unsupported unless it is known while the model is imported.
std::int64_t known_rank(const NodeImport& node, std::size_t slot);
std::int64_t known_size(const NodeImport& node, std::size_t slot, std::int64_t axis);
Tensor known_values(const NodeImport& node, std::size_t slot);

/// Raises Unsupported if the attribute is there with another value.
template <class T>
void accept_only(NodeImport& node, std::string_view attribute, const T& usual) {
  if (node.attributes.take<T>(attribute).value_or(usual) != usual)
    unsupported("only {}={} is supported", attribute, usual);
}

/// Raises Unsupported if the node has the input.
void refuse_input(const NodeImport& node, std::size_t slot, std::string_view name);

/// (a - its zero point) (b - its zero point) times both scales, in f32. Zero points may be null.
struct ScaledCodes {
  Value* codes;
  Value* scale;
  Value* zero_point;
};
Value* integer_product(NodeImport& node, ScaledCodes a, ScaledCodes b);

}  // namespace ingot::microsoft
