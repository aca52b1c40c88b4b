// Stopping a run before its end: from another thread, after a time limit, or when a poll says so.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <optional>

namespace ingot {

/// It is no Error, so that code which tolerates a failing run does not swallow it.
class Stopped : public std::exception {
 public:
  enum class Reason { Cancelled, TimedOut };

  explicit Stopped(Reason reason) : reason_(reason) {}

  Reason reason() const { return reason_; }
  const char* what() const noexcept override;

 private:
  Reason reason_;
};

using TimeLimit = std::optional<std::chrono::nanoseconds>;

/// Raises Invalid unless the time is positive. It is cut to three years, which any clock counts.
std::chrono::nanoseconds time_limit_of(std::chrono::duration<double> time);

struct StopConditions {
  /// Any thread may set it.
  const std::atomic<bool>* cancelled = nullptr;
  /// Counted from the start of the scope.
  TimeLimit time_limit;
  /// Called on the running thread about ten times a second. What it throws ends the run.
  std::function<void()> poll;
};

/// While it lives, every graph that this thread runs, in a session or to fold a constant, ends
/// between two nodes once a condition holds. A session stays usable. Scopes nest, and all apply.
class StopScope {
 public:
  explicit StopScope(StopConditions conditions);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  /// Throws Stopped, or what a poll throws. It takes a few nanoseconds. A reference kernel calls it
  /// in its loops if their work can grow faster than its tensors.
  static void check();

 private:
  void check_own_conditions();

  StopConditions conditions_;
  StopScope* outer_;
  std::chrono::nanoseconds start_;
  std::chrono::nanoseconds last_poll_;
};

}  // namespace ingot
