// Checking something in a forked child.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace ingot::test {

/// A child that hangs is ended by an alarm, and one that throws by std::terminate.
inline bool holds_in_a_child(const std::function<bool()>& condition) {
  constexpr unsigned kPatientSeconds = 60;
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(kPatientSeconds);
    [&]() noexcept { ::_exit(condition() ? 0 : 1); }();
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace ingot::test
