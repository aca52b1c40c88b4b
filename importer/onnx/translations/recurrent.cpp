#include "importer/onnx/translations/families.h"

namespace ingot {

Translations recurrent_translations() { return {}; }

}  // namespace ingot
