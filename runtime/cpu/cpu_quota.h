// The share of the CPUs that a container may use.
#pragma once

#include <filesystem>
#include <optional>

namespace ingot {

/// The CPUs' worth of time that this process's control groups allow, in version 1 or 2: the
/// tightest limit of its group and of those above. /proc and /sys are looked for below `root`.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace ingot
