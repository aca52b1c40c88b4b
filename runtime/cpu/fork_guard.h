// Locks that another thread holds during a fork stay locked in the child, which therefore refuses
// to work.
#pragma once

namespace ingot {

/// Hold one during any work that takes locks. Raises Invalid in a child that was forked while one
/// was held.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

}  // namespace ingot
