#include "importer/onnx/translations/families.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/indexing/scatter.h"
#include "ir/ops/quantization/cast.h"

namespace ingot {
namespace {

Values slice_with_attributes(NodeImport& node) {
  node.attribute_to_input<Extents>("starts", 1);
  node.attribute_to_input<Extents>("ends", 2);
  node.attribute_to_input<Extents>("axes", 3);
  return node.add_as_is();
}

Values scatter(NodeImport& node) {
  const ScatterElements op{node.attributes.take<std::int64_t>("axis").value_or(0)};
  return {node.add(op, node.inputs)};
}

/// Before opset 11 a negative index is out of range, so it is moved to where it still is.
Values one_hot_without_negative_indices(NodeImport& node) {
  Value* indices = node.add(Cast{ElementType::I64}, {node.input(0)});
  Value* is_negative = node.add(Less{}, {indices, node.constant(Tensor::scalar<std::int64_t>(0))});
  Value* out_of_range = node.constant(Tensor::scalar<std::int64_t>(INT64_MAX));
  node.set_input(0, node.add(Where{}, {is_negative, out_of_range, indices}));
  return node.add_as_is();
}

}  // namespace

Translations indexing_translations() {
  return {
      {"OneHot", 1, 10, one_hot_without_negative_indices},
      {"Scatter", 1, kNewestOpset, scatter},
      {"Slice", 1, 9, slice_with_attributes},
  };
}

}  // namespace ingot
