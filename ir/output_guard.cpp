#include "ir/output_guard.h"

#include "ir/error.h"

namespace ingot {

namespace fs = std::filesystem;

void require_apart(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code missing;
  // Empty unless the output exists.
  fs::path place = fs::canonical(output, missing);
  for (; place.has_relative_path(); place = place.parent_path()) {
    for (const fs::path& input : inputs) {
      require(!fs::equivalent(place, input, missing),
              "the output {} would overwrite the input {}; choose another name",
              quote(output.string()), quote(input.string()));
    }
  }
}

}  // namespace ingot
