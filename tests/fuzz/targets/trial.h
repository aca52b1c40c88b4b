// One input's way through a fuzz target.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/files.h"

namespace ingot::fuzz {

/// Of this process. Unlike the wall clock, it does not depend on what else the machine does.
std::chrono::nanoseconds cpu_time();

class Trial {
 public:
  /// Runs one step, and returns whether it came to its end. What the programs report with exit
  /// status 2 is a refusal. Any other exception passes.
  bool attempt(const std::function<void()>& step);

  /// Why steps were refused, in their order.
  const std::vector<std::string>& refusals() const { return refusals_; }

 private:
  std::vector<std::string> refusals_;
};

/// A path in a folder that goes when the process ends.
std::filesystem::path scratch_path(std::string_view name);

/// Replaces that file, without waiting for the disk.
std::filesystem::path scratch_file(std::string_view name, std::string_view content);

}  // namespace ingot::fuzz
