#include "importer/onnx/translations/families.h"

namespace ingot {

Translations vision_translations() { return {}; }

}  // namespace ingot
