#include "runtime/onednn/helper/functions.h"

#include <cstring>

const ingot::onednn::Functions* ingot_onednn_functions(const char* key) {
#define INGOT_ADDRESS(name) &(name),  // NOLINT(cppcoreguidelines-macro-usage)
  static constexpr ingot::onednn::Functions kFunctions{INGOT_ONEDNN_FUNCTIONS(INGOT_ADDRESS)};
#undef INGOT_ADDRESS
  return std::strcmp(key, ingot::onednn::kTableKey) == 0 ? &kFunctions : nullptr;
}
