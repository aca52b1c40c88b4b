// The threads and memory that the runtime takes.
#include <fstream>

#include "base/files.h"
#include "ir/ops/linear/matmul.h"
#include "runtime/cpu/cpu_quota.h"
#include "runtime/cpu/threads.h"
#include "runtime/planning/kernel_selection.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

std::optional<double> quota_of(const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  return cpu_quota(root.path());
}

TEST(CpuQuota, IsTheTightestAboveAGroupOfVersion2) {
  std::map<std::string, std::string> files{
      {"proc/self/cgroup", "0::/pod/app\n"},
      {"proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"},
      {"sys/fs/cgroup/other/cpu.max", "10000 100000\n"},
      {"sys/fs/cgroup/pod/app/cpu.max", "max 100000\n"}};
  EXPECT_EQ(quota_of(files), std::nullopt);
  files["sys/fs/cgroup/pod/cpu.max"] = "250000 100000\n";
  EXPECT_EQ(quota_of(files), 2.5);
  files["sys/fs/cgroup/pod/app/cpu.max"] = "100000 50000\n";
  EXPECT_EQ(quota_of(files), 2);
  files["sys/fs/cgroup/cpu.max"] = "50000 100000\n";
  EXPECT_EQ(quota_of(files), 0.5);
}

TEST(CpuQuota, FindsAContainersOwnGroupOfVersion1) {
  std::map<std::string, std::string> files{
      {"proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/a1\n0::/\n"},
      {"proc/self/mountinfo",
       "40 30 0:31 /elsewhere /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
       "41 30 0:32 /docker/a1 /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"},
      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"}};
  EXPECT_EQ(quota_of(files), std::nullopt);
  files["sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us"] = "300000\n";
  EXPECT_EQ(quota_of(files), 3);
  EXPECT_EQ(quota_of({}), std::nullopt);
}

TEST(Threads, OnlyLargeNodesGetTheTeam) {
  const auto threads_for_product = [](std::int64_t side) {
    const Type matrix{ElementType::F32, Dims{side, side}};
    WeightCache weights;
    const ThreadScope team(3);
    return threads_for(MatMul{}, {{&matrix}, {&matrix}}, {matrix}, {weights});
  };
  EXPECT_EQ(threads_for_product(32), 1);
  // Its multiply-adds make it large, not its elements.
  EXPECT_EQ(threads_for_product(128), 3);
}

std::int64_t resident_file_kibibytes() {
  std::ifstream status("/proc/self/status");
  std::int64_t total = 0;
  for (std::string word; status >> word;) {
    // A file in a temporary file system counts as shared memory.
    if (std::int64_t size = 0; (word == "RssFile:" || word == "RssShmem:") && status >> size)
      total += size;
  }
  return total;
}

TEST(WeightCache, ReleasesAMappedSourceAndKeepsItsValues) {
  constexpr std::int64_t kKibibytes = 16384;
  const std::string content(kKibibytes * 1024, 'w');
  const ScratchFolder folder;
  write_file(folder / "weights", content);
  const SharedBytes file = map_file(folder / "weights");
  const Tensor mapped = Tensor::wrap(ElementType::U8, {std::ssize(content)}, file.bytes.data());
  WeightCache cache;
  const std::int64_t before = resident_file_kibibytes();
  const auto copy = cache.get(mapped, "", [&] { return mapped.clone(); });
  EXPECT_LT(resident_file_kibibytes() - before, kKibibytes / 2);
  EXPECT_TRUE(file.text() == content);

  cache.get(*copy, "", [] { return 0; });
  EXPECT_TRUE(*copy == mapped);
}

}  // namespace
}  // namespace ingot::test
