#include "importer/onnx/translations/families.h"

namespace ingot {

Translations indexing_translations() { return {}; }

}  // namespace ingot
