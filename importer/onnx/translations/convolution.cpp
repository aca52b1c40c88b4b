#include "importer/onnx/translations/families.h"

namespace ingot {

Translations convolution_translations() { return {}; }

}  // namespace ingot
