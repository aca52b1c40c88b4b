#include "importer/onnx/translations/families.h"

namespace ingot {

Translations reduction_translations() { return {}; }

}  // namespace ingot
