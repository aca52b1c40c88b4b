#include "runtime/cpu/team.h"

#include <hwy/cache_control.h>

#include <atomic>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "base/error.h"

namespace ingot {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;
using Work = std::function<void(std::int64_t)>;

/// Waking a thread takes as long as a small layer, so a helper stays awake between the layers of a
/// run. It soon offers its core to others, though.
constexpr Clock::duration kHelperKeepsCore = 20us;
constexpr Clock::duration kHelperStaysAwake = 2ms;
/// The caller makes no such offer, since it would not get its core back for a whole time slice.
constexpr Clock::duration kCallerStaysAwake = 500us;

/// Spins until `is_done`, but gives up after `limit`.
template <class IsDone>
bool spin_until(const IsDone& is_done, Clock::duration keeps_core, Clock::duration limit) {
  constexpr int kSpinsPerLook = 32;
  if (is_done()) return true;
  const Clock::time_point start = Clock::now();
  for (Clock::duration waited{}; waited < limit; waited = Clock::now() - start) {
    if (waited > keeps_core) std::this_thread::yield();
    for (int i = 0; i < kSpinsPerLook; ++i) {
      if (is_done()) return true;
      hwy::Pause();
    }
  }
  return false;
}

std::exception_ptr attempt_share(const Work& work, std::int64_t index) noexcept {
  try {
    work(index);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

/// It has cache lines of its own, in the pairs that CPUs fetch.
class alignas(128) Team::Helper {
 public:
  explicit Helper(std::int64_t index) : index_(index), thread_([this] { serve(); }) {}
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() { announce(State::Dismissed); }

  void offer(const Work& work) {
    work_ = &work;
    announce(State::Offered);
  }

  /// Does the share on the calling thread, unless the helper has begun it.
  void take_back() {
    if (change(State::Offered, State::Idle)) failure_ = attempt_share(*work_, index_);
  }

  /// Waits for the share's end, and gives its error.
  std::exception_ptr collect() {
    const auto is_done = [&] { return state_ != State::Working; };
    if (!spin_until(is_done, kCallerStaysAwake, kCallerStaysAwake) &&
        change(State::Working, State::Awaited)) {
      state_.wait(State::Awaited);
    }
    return failure_ ? std::exchange(failure_, nullptr) : nullptr;
  }

 private:
  /// In Asleep the helper sleeps, and in Awaited the caller.
  enum class State : std::uint32_t { Idle, Asleep, Offered, Working, Awaited, Dismissed };

  bool change(State from, State to) {
    return state_ == from && state_.compare_exchange_strong(from, to);
  }

  void announce(State state) {
    const State before = state_.exchange(state);
    if (before == State::Asleep || before == State::Awaited) state_.notify_all();
  }

  void serve() {
    while (state_ != State::Dismissed) {
      if (change(State::Offered, State::Working)) {
        failure_ = attempt_share(*work_, index_);
        announce(State::Idle);
      }
      const auto is_called = [&] { return state_ != State::Idle; };
      if (!spin_until(is_called, kHelperKeepsCore, kHelperStaysAwake) &&
          change(State::Idle, State::Asleep)) {
        state_.wait(State::Asleep);
      }
    }
  }

  std::atomic<State> state_ = State::Idle;
  const Work* work_ = nullptr;
  std::exception_ptr failure_;
  std::int64_t index_;
  std::jthread thread_;
};

Team::Team() = default;
Team::~Team() = default;

void Team::run(std::int64_t count, const Work& work) {
  try {
    while (std::ssize(helpers_) < count - 1) {
      helpers_.push_back(std::make_unique<Helper>(std::ssize(helpers_) + 1));
    }
  } catch (const std::system_error&) {
    unsupported("the system cannot start {} threads; ask for fewer", count);
  }
  const auto called = std::span(helpers_).first(count - 1);
  for (const auto& helper : called) helper->offer(work);
  std::exception_ptr failure = attempt_share(work, 0);
  for (const auto& helper : called) helper->take_back();
  for (const auto& helper : called) {
    if (std::exception_ptr own = helper->collect(); !failure) failure = std::move(own);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ingot
