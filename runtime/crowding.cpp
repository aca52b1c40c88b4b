#include "runtime/crowding.h"

#include <omp.h>
#include <sys/resource.h>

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
/// A thread that shares its core is interrupted every few milliseconds, and one that does not a
/// few times a second.
constexpr long kCrowdedInterruptions = 4;
constexpr Clock::duration kWindow = 50ms;
/// How long the threads keep to sleeping after the last sign of a crowd.
constexpr Clock::duration kHold = 250ms;

std::atomic<Clock::time_point> crowded_until;
std::atomic<bool> is_holding;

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
void hold_idle_team() {
  const int size = omp_get_num_procs() + 1;
  try {
    try_threads(size);
    std::atomic<int> members;
#pragma omp parallel num_threads(size) default(none) shared(members)
    ++members;
  } catch (const std::system_error&) {
    // `is_holding` stays set, so that this is not tried again.
    return;
  }
  while (Clock::now() < crowded_until.load()) std::this_thread::sleep_until(crowded_until.load());
  is_holding = false;
}

/// Tells from the rate of involuntary context switches whether the cores are crowded.
class InterruptionRate {
 public:
  bool is_high(Clock::time_point now) {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    const long total = usage.ru_nivcsw;  // NOLINT(cppcoreguidelines-pro-type-union-access)
    const bool is_recent = now - start_ < kWindow;
    if (is_recent && total - at_start_ < kCrowdedInterruptions) return false;
    start_ = now;
    at_start_ = total;
    return is_recent;
  }

 private:
  Clock::time_point start_;
  long at_start_ = 0;
};

}  // namespace

void watch_for_crowding() {
  static std::atomic<Clock::time_point> next_check;
  const Clock::time_point now = Clock::now();
  if (now < next_check.load(std::memory_order_relaxed)) return;

  static std::mutex mutex;
  static InterruptionRate interruptions;
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return;
  next_check = now + kCheckEvery;
  if (!interruptions.is_high(now)) return;
  crowded_until = now + kHold;
  if (is_holding.exchange(true)) return;
  try {
    std::thread(hold_idle_team).detach();
  } catch (const std::system_error&) {
    is_holding = false;
  }
}

}  // namespace ingot
