#include "importer/onnx/translations/families.h"

namespace ingot {
namespace {

/// In opset 1 the norm's order is a float.
Values lp_pool_with_float_order(NodeImport& node) {
  if (const std::optional<float> order = node.attributes.take<float>("p")) {
    constexpr float kLargestOrder = 1024;
    if (!(*order >= 1 && *order <= kLargestOrder) || *order != static_cast<int>(*order)) {
      unsupported("p is {}, but only positive whole numbers are supported", *order);
    }
    node.attributes.remaining()["p"] = static_cast<std::int64_t>(*order);
  }
  return node.add_as_is();
}

/// Some exporters list the batch and the channels in `output_shape` too.
Values conv_transpose_with_full_shape(NodeImport& node) {
  std::optional<Extents> shape = node.attributes.take<Extents>("output_shape");
  if (!shape) return node.add_as_is();
  const std::optional<Dims>& weights = node.input(1)->type.shape;
  if (weights && weights->size() == shape->size() && shape->size() > 2) {
    node.note("output_shape lists the batch and the channels; they were ignored");
    shape->erase(shape->begin(), shape->begin() + 2);
  }
  node.attributes.remaining()["output_shape"] = *shape;
  return node.add_as_is();
}

}  // namespace

Translations convolution_translations() {
  return {
      {"ConvTranspose", 1, kNewestOpset, conv_transpose_with_full_shape},
      {"GlobalLpPool", 1, 1, lp_pool_with_float_order},
      {"LpPool", 1, 1, lp_pool_with_float_order},
  };
}

}  // namespace ingot
