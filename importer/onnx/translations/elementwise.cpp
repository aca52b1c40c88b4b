#include "importer/onnx/translations/families.h"

namespace ingot {

Translations elementwise_translations() { return {}; }

}  // namespace ingot
