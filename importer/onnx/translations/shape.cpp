#include "importer/onnx/translations/families.h"

namespace ingot {

Translations shape_translations() { return {}; }

}  // namespace ingot
