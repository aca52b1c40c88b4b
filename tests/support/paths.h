// Where tests find their data, and a folder to write in.
#pragma once

#include <filesystem>

namespace ingot::test {

std::filesystem::path source_folder();

/// The cases that ship with the onnx package.
std::filesystem::path onnx_cases_folder();

/// The folder named by the CMake option INGOT_TEST_DATA. Empty without it.
std::filesystem::path test_data_folder();

/// A new folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace ingot::test
