#include "importer/onnx/translations/families.h"

namespace ingot {

Translations signal_translations() { return {}; }

}  // namespace ingot
