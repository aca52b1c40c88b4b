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

/// Says what the command is doing, as in "calibrating". The text must be a literal.
void enter_stage(std::string_view stage);

/// It names the stage.
std::string time_limit_message();

}  // namespace ingot::cli
