#include "runtime/onednn/loading.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

#include "runtime/onednn/helper/functions.h"

namespace ingot::onednn {
namespace {

const Functions* load_functions() {
  const char* const wish = std::getenv("INGOT_ONEDNN");  // NOLINT(concurrency-mt-unsafe)
  if (wish != nullptr && std::string_view(wish) == "0") return nullptr;
  // It is never closed, since a session may run while the process exits.
  void* const helper = ::dlopen("libingot_onednn.so", RTLD_LAZY | RTLD_LOCAL);
  if (helper == nullptr) return nullptr;
  const auto table = reinterpret_cast<decltype(&ingot_onednn_functions)>(
      ::dlsym(helper, "ingot_onednn_functions"));
  return table != nullptr ? table(kTableKey) : nullptr;
}

}  // namespace

const Functions* functions() {
  static const Functions* const loaded = load_functions();
  return loaded;
}

}  // namespace ingot::onednn
