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

}  // namespace

Translations convolution_translations() {
  return {
      {"GlobalLpPool", 1, 1, lp_pool_with_float_order},
      {"LpPool", 1, 1, lp_pool_with_float_order},
  };
}

}  // namespace ingot
