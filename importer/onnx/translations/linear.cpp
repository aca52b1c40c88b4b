#include "importer/onnx/translations/families.h"

namespace ingot {
namespace {

/// Broadcasting changes nothing for a C that has the product's shape, so the switch is not needed.
Values gemm_with_broadcast_switch(NodeImport& node) {
  node.attributes.take<bool>("broadcast");
  return node.add_as_is();
}

}  // namespace

Translations linear_translations() { return {{"Gemm", 1, 6, gemm_with_broadcast_switch}}; }

}  // namespace ingot
