#include "runtime/cpu/thread_probe.h"

#include <future>
#include <system_error>
#include <thread>
#include <vector>

#include "base/error.h"

namespace ingot {

bool can_start_threads(int count) {
  std::vector<std::jthread> threads;
  std::promise<void> leave;
  const std::shared_future<void> left = leave.get_future();
  try {
    for (int i = 0; i < count; ++i) threads.emplace_back([left] { left.wait(); });
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void require_team(int size) {
  thread_local int largest = 1;
  if (size <= largest) return;
  if (!can_start_threads(size - largest)) {
    unsupported("the system cannot start {} threads; ask for fewer", size);
  }
  largest = size;
}

}  // namespace ingot
