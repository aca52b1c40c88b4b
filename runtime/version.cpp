#include "runtime/version.h"

#include <oneapi/dnnl/dnnl_common.h>

#include "base/text.h"

namespace ingot {

std::string ingot_version() { return INGOT_VERSION; }

std::string onednn_version() {
  return formatted("{}.{}", dnnl_version()->major, dnnl_version()->minor);
}

}  // namespace ingot
