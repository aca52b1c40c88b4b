#include "importer/onnx/translations/families.h"
#include "ir/ops/normalization/batch_normalization.h"

namespace ingot {
namespace {

/// Before opset 14 the number of outputs tells training from inference.
Values old_batch_normalization(NodeImport& node) {
  auto op = read_operator<BatchNormalization>(node.attributes);
  const bool is_test = node.attributes.take<bool>("is_test").value_or(false);
  op.training_mode = node.output_count > 1 && !is_test;
  if (!node.attributes.take<bool>("spatial").value_or(true)) unsupported("spatial must be 1");
  return node.add_node(op, node.inputs, op.training_mode ? 3 : 1);
}

}  // namespace

Translations normalization_translations() {
  return {{"BatchNormalization", 1, 13, old_batch_normalization}};
}

}  // namespace ingot
