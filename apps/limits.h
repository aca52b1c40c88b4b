// The flags that bound a whole command: --max-memory and --time-limit.
#pragma once

#include "base/common_options.h"

namespace ingot::cli {

/// Applies the flags while it lives. At the time limit the work throws Stopped before its next
/// node. If that does not come within two seconds, the process reports the same and exits.
class LimitScope {
 public:
  explicit LimitScope(const CommonOptions& options);
  LimitScope(const LimitScope&) = delete;
  LimitScope& operator=(const LimitScope&) = delete;
  ~LimitScope();

 private:
  std::optional<StopScope> stop_;
};

inline constexpr std::string_view kTimeLimitMessage = "the command passed its --time-limit";

}  // namespace ingot::cli
