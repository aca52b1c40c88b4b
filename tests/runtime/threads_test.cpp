#include "runtime/cpu/threads.h"

#include <atomic>
#include <latch>
#include <thread>

#include "runtime/product/split.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

TEST(Threads, DoEachShareOnceWhoeverTakesIt) {
  for (const int threads : {2, 3, 7, 16}) {
    const ThreadScope team(threads);
    std::vector<int> calls(threads);
    constexpr int kSteps = 500;
    for (int step = 0; step < kSteps; ++step) {
      for_each_share(threads, [&](std::int64_t index) {
        calls[thread_index()] += index == thread_index() ? 1 : 0;
      });
      // The helpers fall asleep.
      if (step % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    EXPECT_EQ(calls, std::vector(threads, kSteps));
  }
}

TEST(Threads, WorkAtTheSameTime) {
  const ThreadScope team(3);
  std::latch all_have_begun(3);
  std::array<std::thread::id, 3> workers;
  for_each_share(3, [&](std::int64_t index) {
    workers.at(index) = std::this_thread::get_id();
    all_have_begun.arrive_and_wait();
    // The caller falls asleep.
    if (index > 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  });
  EXPECT_EQ(std::set(workers.begin(), workers.end()).size(), 3);
}

TEST(Threads, PassOnAnErrorAndGoOn) {
  const ThreadScope team(4);
  std::atomic<int> done = 0;
  const auto fail_in = [&](std::int64_t failing) {
    for_each_share(4, [&](std::int64_t index) {
      require(index != failing, "share {} fails", index);
      ++done;
    });
  };
  EXPECT_TRUE(raises(ErrorKind::Invalid, "share 0", [&] { fail_in(0); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "share 2", [&] { fail_in(2); }));
  fail_in(-1);
  EXPECT_EQ(done, 3 + 3 + 4);
}

TEST(Threads, GetEvenShares) {
  const ThreadScope team(16);
  std::vector<std::int64_t> sizes(16);
  parallel_for(24, INT32_MAX,
               [&](std::int64_t begin, std::int64_t end) { sizes[thread_index()] = end - begin; });
  EXPECT_EQ(std::ranges::count(sizes, 1), 8);
  EXPECT_EQ(std::ranges::count(sizes, 2), 8);
}

/// The work of an even share, over that of the largest.
double balance_of(const gemm::Workload& work, int threads) {
  const gemm::Split split(work, threads);
  std::vector<int> visits(work.rows * work.panels);
  std::int64_t largest = 0;
  for (std::int64_t index = 0; index < split.count(); ++index) {
    const auto [rows, panels] = split[index];
    largest = std::max(largest, rows.size() * panels.size());
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      for (std::int64_t panel = panels.begin; panel < panels.end; ++panel)
        ++visits[(row * work.panels) + panel];
    }
  }
  EXPECT_LE(split.count(), threads);
  EXPECT_EQ(visits, std::vector(visits.size(), 1));
  return static_cast<double>(visits.size()) / static_cast<double>(threads * largest);
}

TEST(ProductSplit, CutsBothAxesWhereOneDoesNotDivide) {
  constexpr std::int64_t kDeep = 1 << 20;
  EXPECT_EQ(balance_of({.rows = 128, .panels = 24, .cost = kDeep, .least_rows = 48}, 16), 1);
  EXPECT_EQ(balance_of({.rows = 14, .panels = 3, .cost = kDeep}, 6), 1);
  EXPECT_EQ(balance_of({.rows = 1, .panels = 21, .cost = kDeep, .least_rows = 48}, 7), 1);
  for (const int threads : {3, 7, 16, 64}) {
    EXPECT_GE(balance_of({.rows = 512, .panels = 36, .cost = kDeep, .least_rows = 48}, threads),
              0.9);
  }
}

TEST(ProductSplit, LeavesSmallWorkToFewThreads) {
  EXPECT_EQ(gemm::Split({.rows = 8, .panels = 8, .cost = 100}, 16).count(), 1);
  EXPECT_EQ(gemm::Split({.rows = 64, .panels = 1, .cost = 1024}, 16).count(), 4);
}

}  // namespace
}  // namespace ingot::test
