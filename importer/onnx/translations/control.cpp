#include "importer/onnx/translations/families.h"

namespace ingot {

Translations control_translations() { return {}; }

}  // namespace ingot
