#include "importer/onnx/translations/families.h"

namespace ingot {
namespace {

/// Before opset 20 the axis is an attribute, and its default is 1.
Values translate_dft(NodeImport& node) {
  require(node.inputs.size() <= 2, "takes at most 2 inputs, found {}", node.inputs.size());
  const std::int64_t axis = node.attributes.take<std::int64_t>("axis").value_or(1);
  node.set_input(2, node.constant(Tensor::scalar(axis)));
  return node.add_as_is();
}

}  // namespace

Translations signal_translations() { return {{"DFT", 17, 19, translate_dft}}; }

}  // namespace ingot
