#include "importer/onnx/translations/families.h"

namespace ingot {

Translations quantization_translations() { return {}; }

}  // namespace ingot
