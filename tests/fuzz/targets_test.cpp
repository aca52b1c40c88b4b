// A target that refused every input would find nothing, however long it ran.
#include <gtest/gtest.h>

#include "runtime/format/loader.h"
#include "tests/fuzz/outcome.h"
#include "tests/support/paths.h"

namespace ingot::fuzz {
namespace {

std::string fixture(std::string_view name) {
  return std::string(map_file(test::source_folder() / "tests/fixtures/version1" / name).text());
}

TEST(Targets, RunWholeModels) {
  EXPECT_TRUE(ends_as("accepted", "onnx", fixture("profile/model.onnx")));
  EXPECT_TRUE(ends_as("accepted", "ingot", fixture("int8/model.ingot")));
}

TEST(Targets, GetPastTheChecksums) {
  std::string file = fixture("fp32/model.ingot");
  file[file.size() / 2] ^= 1;
  for (const std::string& refusal : run_target("ingot", file, std::chrono::seconds(20))) {
    EXPECT_EQ(refusal.find("checksum"), std::string::npos) << refusal;
  }
  EXPECT_THROW(load_ingot({std::as_bytes(std::span(file))}), Error);
}

TEST(Targets, RefuseWhatIsNotTheirFormat) {
  for (const char* target : {"onnx", "ingot", "npy", "npz", "labels", "profile"}) {
    EXPECT_FALSE(run_target(target, "no such file", std::chrono::seconds(20)).empty()) << target;
  }
}

}  // namespace
}  // namespace ingot::fuzz
