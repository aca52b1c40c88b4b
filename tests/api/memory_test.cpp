// A service that runs for long does not grow.
#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/api/support.h"
#include "tests/support/paths.h"

namespace ingot::test {
namespace {

struct Footprint {
  std::int64_t heap_bytes = 0;
  /// Files and generated code are mapped outside the heap.
  std::int64_t mapped_bytes = 0;
  std::int64_t open_files = 0;
};

Footprint footprint() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const auto files = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  // glibc 2.28 has no mallinfo2.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const struct mallinfo heap = ::mallinfo();  // NOLINT(concurrency-mt-unsafe)
  return {std::int64_t{heap.uordblks} + heap.hblkhd, pages * ::getpagesize(), files};
}

struct Memory : testing::Test {
  void SetUp() override {
    if (footprint().heap_bytes == 0) GTEST_SKIP() << "malloc is not glibc's, as under a sanitizer";
  }

  /// The first calls fill the caches. The bounds are half of what the smallest allocation, or one
  /// page, would add up to if it were lost in each of 1,000 calls.
  static void expect_no_growth(int calls, const std::function<void(int)>& work) {
    for (int i = 0; i < calls / 10; ++i) work(i);
    const Footprint before = footprint();
    for (int i = 0; i < calls; ++i) work(i);
    const Footprint after = footprint();
    EXPECT_LT(after.heap_bytes - before.heap_bytes, 16'000);
    EXPECT_LT(after.mapped_bytes - before.mapped_bytes, 2'000'000);
    EXPECT_EQ(after.open_files, before.open_files);
    RecordProperty("heap_growth", std::to_string(after.heap_bytes - before.heap_bytes));
    RecordProperty("mapped_growth", std::to_string(after.mapped_bytes - before.mapped_bytes));
  }
};

TEST_F(Memory, DoesNotGrowOverManyRuns) {
  rt::Session session(load(convolution_file()), 1);
  expect_no_growth(100'000, [&](int i) {
    // Every fiftieth run has one of more shapes than a session keeps plans for, and is followed by
    // one that fails.
    const bool is_rare = i % 50 == 0;
    ASSERT_TRUE(convolves(session, is_rare ? 2 + (i / 50 % 40) : 1));
    if (is_rare) {
      ASSERT_TRUE(throws(INGOT_INVALID, "must be", [&] { session.run({{"x", {{}, Floats{1}}}}); }));
    }
  });
}

TEST_F(Memory, DoesNotGrowOverManyLoads) {
  const ScratchFolder folder;
  const std::string file = convolution_file();
  const std::string path = folder / "model.ingot";
  std::ofstream(path, std::ios::binary) << file;
  const std::string tested = self_tested_file({4, 6});
  const std::string custom = positives_file();
  expect_no_growth(1'000, [&](int /*i*/) {
    for (const rt::Model& model :
         {load(file), rt::Model::load_file(path),
          rt::Model::load_file(path, rt::LoadOptions().set_storage(INGOT_STORAGE_COPY))}) {
      rt::Session session(model, 1);
      ASSERT_TRUE(convolves(session, 2));
    }
    rt::Session(load(tested), 1).run_self_test();
    load(custom, rt::LoadOptions().add_plugin(INGOT_EXAMPLE_PLUGIN));
    ASSERT_TRUE(throws(INGOT_UNSUPPORTED, "not registered", [&] { load(custom); }));
  });
}

}  // namespace
}  // namespace ingot::test
