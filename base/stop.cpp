#include "base/stop.h"

#include <ctime>
#include <utility>

#include "base/error.h"

namespace ingot {
namespace {

constexpr std::chrono::milliseconds kPollEvery{100};

thread_local StopScope* innermost = nullptr;

std::chrono::nanoseconds time_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

const char* Stopped::what() const noexcept {
  return reason_ == Reason::Cancelled ? "the run was cancelled" : "the run passed its time limit";
}

std::chrono::nanoseconds time_limit_of(std::chrono::duration<double> time) {
  constexpr std::chrono::duration<double> kLongest(1e8);
  require(time.count() > 0, "it takes a positive number of seconds, not {}", time.count());
  return std::chrono::ceil<std::chrono::nanoseconds>(std::min(time, kLongest));
}

StopScope::StopScope(StopConditions conditions)
    : conditions_(std::move(conditions)),
      outer_(std::exchange(innermost, this)),
      start_(time_on(CLOCK_MONOTONIC)),
      last_poll_(start_) {}

StopScope::~StopScope() { innermost = outer_; }

void StopScope::check() {
  for (StopScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    scope->check_own_conditions();
  }
}

void StopScope::check_own_conditions() {
  const auto& [cancelled, time_limit, poll] = conditions_;
  if (cancelled != nullptr && cancelled->load(std::memory_order_relaxed)) {
    throw Stopped(Stopped::Reason::Cancelled);
  }
  if (!time_limit && !poll) return;
  // The coarse clock is far cheaper. It lags by a few milliseconds, so no run ends early.
  const std::chrono::nanoseconds now = time_on(CLOCK_MONOTONIC_COARSE);
  if (time_limit && now - start_ >= *time_limit) throw Stopped(Stopped::Reason::TimedOut);
  if (poll && now - last_poll_ >= kPollEvery) {
    last_poll_ = now;
    poll();
  }
}

}  // namespace ingot
