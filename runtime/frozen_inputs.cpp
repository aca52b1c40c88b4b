#include "runtime/frozen_inputs.h"

#include "base/shell_word.h"

namespace ingot {

void require_not_frozen(const Model& model, const std::string& input) {
  const auto entry = model.metadata.find(std::string(kFrozenInputKey) + input);
  if (entry == model.metadata.end()) return;
  invalid("the input {} is frozen and cannot be fed; to feed it, optimize the model again {}",
          quote(input),
          entry->second.empty() ? formatted("with `--keep-input {}`", shell_word(input))
                                : "without its --set");
}

}  // namespace ingot
