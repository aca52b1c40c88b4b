#include "base/output_guard.h"

#include <sys/stat.h>

#include <map>
#include <optional>

#include "base/error.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

using Identity = std::pair<dev_t, ino_t>;

std::optional<Identity> identity_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return Identity(status.st_dev, status.st_ino);
}

/// An output may lead through a folder that does not exist yet, as in "new/../data".
std::optional<Identity> replaced_by(const fs::path& output) {
  std::error_code failure;
  return identity_of(fs::weakly_canonical(fs::absolute(output, failure), failure));
}

}  // namespace

bool is_taken(const fs::path& output) { return replaced_by(output).has_value(); }

void require_apart(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
  std::map<Identity, const fs::path*> replaced;
  for (const fs::path& output : outputs) {
    if (const std::optional<Identity> file = replaced_by(output)) replaced.emplace(*file, &output);
  }
  for (const fs::path& input : inputs) {
    const std::optional<Identity> file = identity_of(input);
    if (!file || !replaced.contains(*file)) continue;
    invalid("the output {} would overwrite the input {}; choose another name",
            quote(replaced.at(*file)->string()), quote(input.string()));
  }
}

}  // namespace ingot
