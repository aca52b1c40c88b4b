#include "importer/onnx/translations/families.h"

namespace ingot {

Translations normalization_translations() { return {}; }

}  // namespace ingot
