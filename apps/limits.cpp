#include "apps/limits.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "apps/console.h"
#include "base/limits.h"

namespace ingot::cli {
namespace {

constexpr unsigned kGraceSeconds = 1;

constexpr std::string_view kTimeLimitMessage = "the command passed its --time-limit";

volatile std::sig_atomic_t reports_in_json = 0;
std::atomic<const char*> current_stage = "";

void write_all(int descriptor, std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    if (::write(descriptor, piece.data(), piece.size()) < 0) return;
  }
}

/// A signal handler, so it formats nothing.
void exit_late(int /*signal*/) {
  const std::string_view stage = current_stage.load();
  const std::string_view link = stage.empty() ? "" : " while ";
  write_all(STDERR_FILENO, {"error: ", kTimeLimitMessage, link, stage, "\n"});
  if (reports_in_json != 0)
    write_all(STDOUT_FILENO, {R"({"error": ")", kTimeLimitMessage, link, stage, "\"}\n"});
  ::_exit(static_cast<int>(ExitStatus::Refused));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal ends in a zero
void enter_stage(std::string_view stage) { current_stage = stage.data(); }

std::string time_limit_message() {
  const std::string stage = current_stage.load();
  return std::string(kTimeLimitMessage) + (stage.empty() ? "" : " while " + stage);
}

LimitScope::LimitScope(const CommonOptions& options) {
  set_max_memory(options.max_memory.bytes);
  if (!options.time_limit) return;
  stop_.emplace(StopConditions{.time_limit = options.time_limit});
  reports_in_json = options.json ? 1 : 0;
  std::signal(SIGALRM, exit_late);
  ::alarm(std::chrono::ceil<std::chrono::seconds>(*options.time_limit).count() + kGraceSeconds);
}

LimitScope::~LimitScope() {
  if (stop_) ::alarm(0);
}

}  // namespace ingot::cli
