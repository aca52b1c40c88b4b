#include "runtime/cpu/cpu_quota.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace ingot {
namespace {

namespace fs = std::filesystem;

enum class Version { One, Two };

bool lists_cpu(const std::string& names) {
  return ("," + names + ",").find(",cpu,") != std::string::npos;
}

/// Lines read "ID:CONTROLLERS:PATH", with no controllers in version 2.
std::optional<fs::path> own_group(const fs::path& root, Version version) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (version == Version::Two ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

struct Mount {
  Version version;
  /// The group that appears at `folder`.
  fs::path group;
  fs::path folder;
};

/// Lines read "ID PARENT DEVICE ROOT FOLDER ... - TYPE SOURCE OPTIONS".
std::vector<Mount> cpu_mounts(const fs::path& root) {
  constexpr std::size_t kLeastFields = 10;
  std::vector<Mount> mounts;
  std::ifstream file(root / "proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    if (fields.size() < kLeastFields) continue;
    const std::string& type = fields[fields.size() - 3];
    if (type == "cgroup2" || (type == "cgroup" && lists_cpu(fields.back()))) {
      mounts.push_back({type == "cgroup2" ? Version::Two : Version::One, fields[3],
                        root / fs::path(fields[4]).relative_path()});
    }
  }
  return mounts;
}

/// No limit is written as "max" or -1.
std::optional<double> quota_in(const fs::path& folder, Version version) {
  double quota = 0;
  double period = 0;
  if (version == Version::Two) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  for (auto [version, mounted_group, folder] : cpu_mounts(root)) {
    const std::optional<fs::path> group = own_group(root, version);
    if (!group) continue;
    for (const fs::path& name : "." / group->lexically_relative(mounted_group)) {
      if (name == "..") break;
      folder /= name;
      if (const std::optional<double> quota = quota_in(folder, version)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
    }
  }
  return tightest;
}

}  // namespace ingot
