#include "runtime/cpu/crowding.h"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/cpu/thread_probe.h"

namespace ingot {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Clock::duration kCheckEvery = 2ms;
/// A crowd keeps a thread from its core for several time slices, and for a third of the time.
constexpr Clock::duration kLeastDelay = 12ms;
constexpr int kCrowdedShare = 3;
constexpr Clock::duration kWindow = 90ms;
/// The threads try spinning again after so many checks, and twice as many each time that the crowd
/// is still there. Idle time does not count, or every request after a pause would meet it anew.
constexpr int kShortestHold = 64;
constexpr int kLongestHold = 4096;

/// A thread that wakes may be put on its waker's core, and left there while both spin. This moves
/// it to a core that the team does not use, and leaves its affinity as it was.
void spread_team() {
  cpu_set_t taken{};
  CPU_SET(::sched_getcpu(), &taken);
#pragma omp parallel default(none) shared(taken)
  if (omp_get_thread_num() > 0) {
#pragma omp critical(ingot_spread_team)
    {
      cpu_set_t allowed{};
      if (CPU_ISSET(::sched_getcpu(), &taken) &&
          ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
        cpu_set_t unused{};
        CPU_XOR(&unused, &allowed, &taken);
        CPU_AND(&unused, &unused, &allowed);
        if (::sched_setaffinity(0, sizeof(unused), &unused) == 0)
          ::sched_setaffinity(0, sizeof(allowed), &allowed);
      }
      CPU_SET(::sched_getcpu(), &taken);
    }
  }
}

/// OpenMP reads its wait policy once, before any of our code runs. But it all but stops spinning
/// while it has more threads than CPUs, and a team stays, asleep, as long as the thread that made
/// it.
void hold_idle_team(const std::future<void>& end) {
  const int size = omp_get_num_procs() + 1;
  if (!can_start_threads(size)) return;
  std::atomic<int> members;
#pragma omp parallel num_threads(size) default(none) shared(members)
  ++members;
  end.wait();
}

/// How long the calling thread has waited for a core. Zero if the system does not say.
Clock::duration time_kept_waiting() {
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running >> waiting;
  return std::chrono::nanoseconds(waiting);
}

/// Whether the calling thread lost much of its recent time, counted from `since` at the earliest.
bool is_crowded(Clock::time_point now, Clock::time_point since) {
  thread_local Clock::time_point window_start;
  thread_local Clock::duration waited_before;
  const Clock::duration waited = time_kept_waiting();
  if (now - window_start >= kWindow || window_start < since) {
    window_start = now;
    waited_before = waited;
  }
  const Clock::duration delay = waited - waited_before;
  return delay >= kLeastDelay && kCrowdedShare * delay >= now - window_start;
}

/// Looks for a crowd after each involuntary context switch. Threads that wake each other cause
/// those too, so it looks only while they spin.
class Watcher {
 public:
  void check(Clock::time_point now) {
    if (--checks_left_ == 0) end_hold();
    if (checks_left_ >= 0) return;
    const long before = std::exchange(interruptions_, count_interruptions());
    if (interruptions_ == before) return;
    if (is_crowded(now, hold_end_)) {
      start_hold();
    } else {
      spread_team();
    }
  }

 private:
  static long count_interruptions() {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nivcsw;  // NOLINT(cppcoreguidelines-pro-type-union-access)
  }

  void start_hold() {
    const bool is_same_crowd = -checks_left_ < kShortestHold;
    hold_ = is_same_crowd ? std::clamp(2 * hold_, kShortestHold, kLongestHold) : kShortestHold;
    checks_left_ = hold_;
    release_ = {};
    try {
      holder_ = std::thread(hold_idle_team, release_.get_future());
    } catch (const std::system_error&) {
      // Without a thread to spare, the others keep spinning.
      return;
    }
  }

  /// Waits for the idle team to be gone, so that no waking is counted as a sign of the crowd.
  void end_hold() {
    release_.set_value();
    if (holder_.joinable()) holder_.join();
    spread_team();
    hold_end_ = Clock::now();
  }

  long interruptions_ = 0;
  Clock::time_point hold_end_;
  int hold_ = 0;
  /// Until the hold ends. Below zero it counts the checks since then.
  std::int64_t checks_left_ = 0;
  std::promise<void> release_;
  std::thread holder_;
};

/// Never destroyed, since a session may run while the process exits.
Watcher* watcher = nullptr;

}  // namespace

void watch_for_crowding() {
  static std::atomic<Clock::time_point> next_check;
  const Clock::time_point now = Clock::now();
  if (now < next_check.load(std::memory_order_relaxed)) return;

  static std::mutex mutex;
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return;
  next_check = now + kCheckEvery;
  if (watcher == nullptr) watcher = new Watcher;
  watcher->check(now);
}

void forget_crowding() { watcher = nullptr; }

}  // namespace ingot
