// Threads. Each calling thread has a team of its own, which serves all sessions that run on it, and
// oneDNN too. Shares never depend on timing, so neither do results.
#pragma once

#include <algorithm>
#include <functional>

#include "runtime/cpu/sizes.h"

namespace ingot {

/// The CPUs that this process may run on.
int available_threads();

/// Sets the calling thread's team size until it goes out of scope.
class ThreadScope {
 public:
  explicit ThreadScope(int threads);
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope();

 private:
  int previous_;
};

/// The team size in force. It is the same when a kernel is prepared and when it runs.
int thread_count();

/// The number of the share at hand, below `thread_count()`: an index for scratch memory.
int thread_index();

/// Within a share, further shares run one after the other.
bool is_in_share();

/// Into how many shares, up to `threads`, it pays to cut a job that touches so many elements.
inline std::int64_t shares_for(double cost, int threads) {
  // Handing out a share costs about as much as touching this many.
  constexpr double kLeastShare = 16384;
  return static_cast<std::int64_t>(std::clamp<double>(cost / kLeastShare, 1, threads));
}

namespace detail {
void run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work);
}

/// Calls `work(index)` for each of at most `thread_count()` shares. Errors are passed on.
template <class Work>
void for_each_share(std::int64_t count, const Work& work) {
  if (count > 1) {
    detail::run_in_parallel(count, std::cref(work));
  } else {
    work(0);
  }
}

/// Calls `work(begin, end)` on even ranges that cover [0, count). `item_cost` is roughly the number
/// of elements that one item touches; a small job stays on the calling thread.
template <class Work>
void parallel_for(std::int64_t count, std::int64_t item_cost, const Work& work) {
  const double cost = static_cast<double>(count) * static_cast<double>(item_cost);
  const std::int64_t shares = std::min(count, shares_for(cost, thread_count()));
  if (shares == 1) {
    work(0, count);
  } else if (shares > 1) {
    for_each_share(shares, [&](std::int64_t index) {
      const IndexRange part = IndexRange::part(count, shares, index);
      work(part.begin, part.end);
    });
  }
}

}  // namespace ingot
