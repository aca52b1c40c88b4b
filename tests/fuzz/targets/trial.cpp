#include "tests/fuzz/targets/trial.h"

#include <ctime>
#include <fstream>

#include "base/error.h"
#include "tests/support/paths.h"

namespace ingot::fuzz {

std::chrono::nanoseconds cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool Trial::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
    refusals_.emplace_back(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    refusals_.emplace_back(error.what());
  }
  return false;
}

std::filesystem::path scratch_path(std::string_view name) {
  static const test::ScratchFolder folder;
  return folder / name;
}

std::filesystem::path scratch_file(std::string_view name, std::string_view content) {
  std::filesystem::path path = scratch_path(name);
  std::filesystem::remove(path);
  if (!(std::ofstream(path, std::ios::binary) << content << std::flush)) {
    throw std::runtime_error("cannot write " + path.string());
  }
  return path;
}

}  // namespace ingot::fuzz
