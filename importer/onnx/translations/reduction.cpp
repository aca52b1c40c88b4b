#include "importer/onnx/translations/families.h"
#include "ir/ops/reduction/reduce.h"

namespace ingot {
namespace {

Values reduce_with_axes_attribute(NodeImport& node) {
  if (node.attributes.has("axes")) {
    require(node.optional_input(1) == nullptr, "has axes both as an attribute and as an input");
    node.attribute_to_input<Extents>("axes", 1);
  }
  return node.add_as_is();
}

Values top_k_with_k_attribute(NodeImport& node) {
  std::int64_t k = 0;
  node.attributes.required("k", k);
  node.set_input(1, node.constant(Tensor::vector<std::int64_t>({k})));
  return node.add_as_is();
}

}  // namespace

Translations reduction_translations() {
  Translations translations{{"TopK", 1, 9, top_k_with_k_attribute}};
  for (const std::string_view type : names_of(ReduceKind{})) {
    translations.push_back(
        {type, 1, type == ReduceSum::kName ? 12 : 17, reduce_with_axes_attribute});
  }
  return translations;
}

}  // namespace ingot
