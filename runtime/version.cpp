#include "runtime/version.h"

#include <oneapi/dnnl/dnnl_version.h>

#include "base/text.h"

namespace ingot {

std::string ingot_version() { return INGOT_VERSION; }

std::string onednn_version() { return formatted("{}.{}", DNNL_VERSION_MAJOR, DNNL_VERSION_MINOR); }

}  // namespace ingot
