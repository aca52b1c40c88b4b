#include "pipeline/staged_output.h"

#include <cerrno>
#include <cstdlib>

#include "ir/error.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, const std::error_code& cause) {
  raise_error(ErrorKind::File,
              formatted("cannot write {}: {}", quote(path.string()), cause.message()));
}

void move_file(const fs::path& from, const fs::path& to) {
  std::error_code failure;
  fs::rename(from, to, failure);
  if (failure) fail(to, failure);
}

}  // namespace

StagedOutput::StagedOutput(fs::path target) : target_(std::move(target)) {
  std::string pattern = target_.parent_path() / ".ingot-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) fail(target_, {errno, std::generic_category()});
  folder_ = pattern;
}

StagedOutput::~StagedOutput() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::uintmax_t StagedOutput::bytes() const {
  std::uintmax_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) total += file.file_size();
  return total;
}

void StagedOutput::commit() const {
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    if (file != path()) move_file(file, target_.parent_path() / file.filename());
  }
  move_file(path(), target_);
}

}  // namespace ingot
