#include "runtime/crowding.h"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace ingot {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Clock::duration kCheckEvery = 2ms;
/// Threads that keep each other from running are interrupted at every tick of the scheduler, which
/// is 100 times a second or more.
constexpr long kCrowdedInterruptions = 8;
constexpr Clock::duration kWindow = 90ms;
/// After this time the threads try spinning again. It doubles while the crowd stays.
constexpr Clock::duration kShortestHold = 50ms;
constexpr Clock::duration kLongestHold = 3200ms;

/// OpenMP ends the process if it cannot create a thread, so this is tried first. Throws.
void try_threads(int count) {
  std::vector<std::jthread> threads;
  std::promise<void> leave;
  const std::shared_future<void> left = leave.get_future();
  for (int i = 0; i < count; ++i) threads.emplace_back([left] { left.wait(); });
}

/// OpenMP reads its wait policy once, before any of our code runs. But it all but stops spinning
/// while it has more threads than CPUs, and a team stays, asleep, as long as the thread that made
/// it.
void hold_idle_team(Clock::time_point until) {
  const int size = omp_get_num_procs() + 1;
  try {
    try_threads(size);
  } catch (const std::system_error&) {
    return;
  }
  std::atomic<int> members;
#pragma omp parallel num_threads(size) default(none) shared(members)
  ++members;
  std::this_thread::sleep_until(until);
}

/// Tells a crowd from the rate of involuntary context switches. Threads that wake each other cause
/// those too, so it looks only while they spin.
class Watcher {
 public:
  /// Returns the time of the next check.
  Clock::time_point check(Clock::time_point now) {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    const long total = usage.ru_nivcsw;  // NOLINT(cppcoreguidelines-pro-type-union-access)
    if (now - window_start_ >= kWindow) {
      window_start_ = now;
      at_window_start_ = total;
    }
    if (total - at_window_start_ < kCrowdedInterruptions) return now + kCheckEvery;

    const bool is_same_crowd = now - hold_end_ < 2 * kWindow;
    hold_ = is_same_crowd ? std::min(2 * hold_, kLongestHold) : kShortestHold;
    hold_end_ = now + hold_;
    window_start_ = {};
    try {
      std::thread(hold_idle_team, hold_end_).detach();
    } catch (const std::system_error&) {
      return Clock::time_point::max();
    }
    return hold_end_;
  }

 private:
  Clock::time_point window_start_;
  long at_window_start_ = 0;
  Clock::duration hold_ = kShortestHold;
  Clock::time_point hold_end_;
};

}  // namespace

void watch_for_crowding() {
  static std::atomic<Clock::time_point> next_check;
  const Clock::time_point now = Clock::now();
  if (now < next_check.load(std::memory_order_relaxed)) return;

  static std::mutex mutex;
  static Watcher watcher;
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (lock && now >= next_check.load()) next_check = watcher.check(now);
}

}  // namespace ingot
