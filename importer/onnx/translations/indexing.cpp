#include "importer/onnx/translations/families.h"

namespace ingot {
namespace {

Values slice_with_attributes(NodeImport& node) {
  node.attribute_to_input<Extents>("starts", 1);
  node.attribute_to_input<Extents>("ends", 2);
  node.attribute_to_input<Extents>("axes", 3);
  return node.add_as_is();
}

}  // namespace

Translations indexing_translations() { return {{"Slice", 1, 9, slice_with_attributes}}; }

}  // namespace ingot
