#include "importer/onnx/translations/families.h"

namespace ingot {

Translations linear_translations() { return {}; }

}  // namespace ingot
