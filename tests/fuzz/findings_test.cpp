// Replays the inputs that once showed a fault. findings/TARGET/outcomes.txt has a line for each:
// its name, and a part of a refusal or "accepted".
#include <gtest/gtest.h>

#include <fstream>

#include "tests/fuzz/outcome.h"
#include "tests/support/paths.h"

namespace ingot::fuzz {
namespace {

namespace fs = std::filesystem;

std::map<std::string, std::string> read_outcomes(const fs::path& path) {
  std::map<std::string, std::string> outcomes;
  std::ifstream lines(path);
  for (std::string name; lines >> name >> std::ws;) std::getline(lines, outcomes[name]);
  return outcomes;
}

TEST(Findings, EndAsStated) {
  std::size_t replayed = 0;
  for (const fs::path& folder :
       fs::directory_iterator(test::source_folder() / "tests/fuzz/findings")) {
    const auto outcomes = read_outcomes(folder / "outcomes.txt");
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (file.filename() == "outcomes.txt") continue;
      ASSERT_TRUE(outcomes.contains(file.filename())) << file << " has no outcome";
      EXPECT_TRUE(
          ends_as(outcomes.at(file.filename()), folder.filename().string(), map_file(file).text()))
          << file;
      ++replayed;
    }
  }
  EXPECT_GT(replayed, 0);
}

}  // namespace
}  // namespace ingot::fuzz
