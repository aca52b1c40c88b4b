// The flags that bound a whole command: --max-memory and --time-limit.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "ir/stop.h"

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
}  // namespace CLI

namespace ingot::cli {

struct LimitFlags {
  /// 0 keeps the defaults.
  std::uint64_t max_memory = 0;
  std::optional<std::chrono::nanoseconds> time_limit;

  void add_to(CLI::App& command);
};

/// Applies the flags while it lives. At the time limit the work throws Stopped before its next
/// node. If that does not come within two seconds, the process reports the same and exits.
class LimitScope {
 public:
  LimitScope(const LimitFlags& flags, bool json);
  LimitScope(const LimitScope&) = delete;
  LimitScope& operator=(const LimitScope&) = delete;
  ~LimitScope();

 private:
  std::optional<StopScope> stop_;
};

inline constexpr std::string_view kTimeLimitMessage = "the command passed its --time-limit";

}  // namespace ingot::cli
