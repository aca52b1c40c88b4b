#include "tests/support/paths.h"

#include <cstdlib>
#include <stdexcept>

namespace ingot::test {

std::filesystem::path source_folder() { return INGOT_SOURCE_DIR; }
std::filesystem::path onnx_cases_folder() { return INGOT_ONNX_CASES; }
std::filesystem::path test_data_folder() { return INGOT_TEST_DATA; }

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "ingot-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ingot::test
